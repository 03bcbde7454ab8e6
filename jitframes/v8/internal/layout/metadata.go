package layout

import (
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	metadataPrefix               = "v8dbg_"
	fromMetadata   layout.Origin = metadataPrefix + "* constants"
	// MetadataSymbol is one that every build with metadata has.
	MetadataSymbol = metadataPrefix + "SmiTag"
)

// Metadata holds the constants that V8 exports for debuggers. The key of a field is
// "Map.instance_type" and that of an instance type "MAP_TYPE", as the rest of their names varies.
type Metadata map[string]int

// ReadMetadata returns nil for a module that has none.
func ReadMetadata(mem *target.Memory, module *object.Module) Metadata {
	if _, found := module.Lookup(MetadataSymbol); !found {
		return nil
	}
	m := Metadata{}
	for symbol := range module.Symbols(metadataPrefix) {
		if value, err := mem.Uint(symbol.Addr, 4); err == nil {
			m[metadataKey(strings.TrimPrefix(symbol.Name, metadataPrefix))] = int(int32(value))
		}
	}
	return m
}

func metadataKey(name string) string {
	parts := strings.SplitN(name, "__", 3)
	if class, ok := strings.CutPrefix(parts[0], "class_"); ok && len(parts) > 1 {
		return class + "." + parts[1]
	} else if strings.HasPrefix(name, "type_") && len(parts) == 2 {
		return parts[1]
	}
	return name
}

func (m Metadata) get(name string) Field {
	value, found := m[name]
	return fromMetadata.GivesIf(value, found)
}

// frameTypes names the numbers that typed frames hold: "Entry", "BuiltinExit".
func (m Metadata) frameTypes() map[int]string {
	// These three have had the same numbers in every version.
	names := map[int]string{1: "Entry", 2: "ConstructEntry", 3: "Exit"}
	for name, number := range m {
		if kind, ok := strings.CutPrefix(name, "frametype_"); ok {
			names[number] = strings.TrimSuffix(kind, "Frame")
		}
	}
	return names
}

// A Version is a branch of V8. Layouts do not change within one.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// ReadVersion returns zeros if the module has no symbols for its version.
func ReadVersion(mem *target.Memory, module *object.Module) (branch Version, full string) {
	var numbers [4]int
	for i, part := range []string{"major", "minor", "build", "patch"} {
		symbol, found := module.Lookup("_ZN2v88internal7Version6" + part + "_E")
		number, err := mem.Uint(symbol.Addr, 4)
		if !found || err != nil {
			return Version{}, ""
		}
		numbers[i] = int(number)
	}
	branch = Version{numbers[0], numbers[1]}
	return branch, fmt.Sprintf("%v.%d.%d", branch, numbers[2], numbers[3])
}
