package clr

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
)

// A Version is zero if it is unknown.
type Version struct{ Major, Minor, Patch int }

func (v Version) String() string {
	if v == (Version{}) {
		return ""
	}
	return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch)
}

// ReadVersion finds the version among a module's variables: in its file, or else in memory.
func ReadVersion(space *object.Space, module *object.Module) Version {
	if data, _ := module.Section(".data"); data != nil {
		return parseVersion(data)
	}
	for _, m := range space.Mappings() {
		if module.Contains(m.Start) && !m.Executable && m.End-m.Start <= limits.Read {
			var data []byte
			_ = space.Mem.Probe(func() { data, _ = space.Mem.Bytes(m.Start, int(m.End-m.Start)) })
			if version := parseVersion(data); version != (Version{}) {
				return version
			}
		}
	}
	return Version{}
}

// parseVersion reads the likes of "@(#)Version 8.0.1525.16413", whose third number is the patch and then the year.
func parseVersion(data []byte) (v Version) {
	const longest = 32
	_, text, _ := bytes.Cut(data, []byte("@(#)Version "))
	if _, err := fmt.Sscanf(string(text[:min(len(text), longest)]), "%d.%d.%d", &v.Major, &v.Minor, &v.Patch); err != nil {
		return Version{}
	}
	v.Patch /= 100
	return v
}

// A contract is the runtime's description of its own types, which it has had since version 9.
type contract struct{ Types map[string]map[string]any }

const fromContract layout.Origin = "the runtime's contract descriptor"

// parseContract finds the text among constants, since createdump leaves out the record that points to it.
func parseContract(constants []byte) (c contract) {
	if at := bytes.Index(constants, []byte(`{"version":0,"baseline":"empty"`)); at >= 0 {
		if json.NewDecoder(bytes.NewReader(constants[at:])).Decode(&c) != nil {
			return contract{}
		}
	}
	return c
}

// offset is written as a number, or as a list of that and a type.
func (c contract) offset(class, member string) layout.Field {
	entry := c.Types[class][member]
	if list, ok := entry.([]any); ok && len(list) > 0 {
		entry = list[0]
	}
	number, ok := entry.(float64)
	return fromContract.GivesIf(int(number), ok)
}
