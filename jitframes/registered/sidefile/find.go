package sidefile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	perfMapName    = "perf-%d.map"
	jitdumpName    = "jit-%d.dump"
	jitdumpPattern = "jit-[0-9]*.dump"
)

// find looks for the files of the process. One that was found stays, even if it is deleted.
func (n *Names) find() {
	id := n.program.Identity
	n.passedOver = nil
	perfMap := "/tmp/" + fmt.Sprintf(perfMapName, id.PID)
	if id.Dir != "" {
		for _, s := range sourcesByName(id) {
			n.consider(s)
		}
	} else if len(n.named) == 0 && slices.ContainsFunc(n.space.Process.Files(perfMap, nil), exists) {
		n.passedOver = append(n.passedOver, fmt.Sprintf(
			"the perf map %s is not used, as it may be from another process with that id: name it with --perf-map", perfMap))
	}
	for _, mapping := range n.space.Mappings() {
		if isDump, _ := filepath.Match(jitdumpPattern, filepath.Base(mapping.Path)); !isDump {
			continue
		}
		isFound := slices.ContainsFunc(n.space.Process.Files(mapping.Path, &mapping), func(path string) bool {
			s := &source{format: jitdumpFormat, name: mapping.Path, location: location{path: path}, origin: atMappedPath}
			if id.Dir != "" && path != mapping.Path && filepath.Base(filepath.Dir(path)) == "map_files" {
				s.origin = mapped
			}
			return n.consider(s)
		})
		if !isFound && len(n.named) == 0 {
			n.passedOver = append(n.passedOver, fmt.Sprintf(
				"the jitdump %s is missing: name a copy with --jitdump", mapping.Path))
		}
	}
}

// sourcesByName lists where a live process would write. Only its own view will do:
// outside a container, its id is another's.
func sourcesByName(id target.Identity) []*source {
	root, tmp := string(id.Dir)+"/root", "tmp"
	if link, _ := os.Readlink(root + "/tmp"); filepath.IsAbs(link) {
		tmp = "." + link
	}
	perfMap, dump := fmt.Sprintf(perfMapName, id.PID), fmt.Sprintf(jitdumpName, id.PID)
	return []*source{
		{format: perfMapFormat, name: "/tmp/" + perfMap, location: location{root, tmp + "/" + perfMap}},
		{format: jitdumpFormat, name: "/tmp/" + dump, location: location{root, tmp + "/" + dump}},
		{format: jitdumpFormat, name: "./" + dump, location: location{string(id.Dir) + "/cwd", dump}},
	}
}

// consider takes up a file if it is new, and reports whether it exists.
func (n *Names) consider(candidate *source) bool {
	info, err := candidate.stat()
	if err != nil {
		return false
	}
	for _, s := range n.sources() {
		if other, err := s.stat(); s.location == candidate.location || err == nil && os.SameFile(info, other) {
			if candidate.origin > s.origin {
				s.location, s.origin = candidate.location, candidate.origin
			}
			return true
		}
	}
	if len(n.found) < limits.SideFiles {
		n.found = append(n.found, candidate)
	}
	return true
}

func exists(path string) bool {
	_, err := target.Stat(path)
	return err == nil
}
