package sidefile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
)

const (
	perfMapPath    = "/tmp/perf-%d.map"
	jitdumpName    = "jit-%d.dump"
	jitdumpPattern = "jit-[0-9]*.dump"
)

// find looks for the files of the process. One that was found stays, even if it is deleted.
func (n *Names) find() {
	n.passedOver = nil
	pid, dir := n.identity.PID, string(n.identity.Dir)
	perfMap := fmt.Sprintf(perfMapPath, pid)
	if dir != "" {
		// Only the process's own view will do: outside a container, its id is another's.
		dump := fmt.Sprintf(jitdumpName, pid)
		n.consider(perfMapFormat, byName, perfMap, dir+"/root"+perfMap)
		n.consider(jitdumpFormat, byName, "/tmp/"+dump, dir+"/root/tmp/"+dump)
		n.consider(jitdumpFormat, byName, "./"+dump, dir+"/cwd/"+dump)
	} else if len(n.named) == 0 && slices.ContainsFunc(n.space.Process.Files(perfMap, nil), exists) {
		n.passedOver = append(n.passedOver, fmt.Sprintf(
			"the perf map %s is not used, as it may be from another process with that id: name it with --perf-map", perfMap))
	}
	for _, mapping := range n.space.Mappings() {
		if isDump, _ := filepath.Match(jitdumpPattern, filepath.Base(mapping.Path)); !isDump {
			continue
		}
		paths := n.space.Process.Files(mapping.Path, &mapping)
		if i := slices.IndexFunc(paths, exists); i >= 0 {
			n.consider(jitdumpFormat, mapped, mapping.Path, paths[i])
		} else if len(n.named) == 0 {
			n.passedOver = append(n.passedOver, fmt.Sprintf(
				"the jitdump %s is missing: name a copy with --jitdump", mapping.Path))
		}
	}
}

// consider takes up the file at path, if there is one and it is new.
func (n *Names) consider(format *format, origin origin, name, path string) {
	info, err := os.Stat(path)
	if err != nil || len(n.found) >= limits.SideFiles {
		return
	}
	for _, s := range n.sources() {
		if other, err := os.Stat(s.path); s.path == path || err == nil && os.SameFile(info, other) {
			s.origin = max(s.origin, origin)
			return
		}
	}
	n.found = append(n.found, &source{format: format, name: name, path: path, origin: origin})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
