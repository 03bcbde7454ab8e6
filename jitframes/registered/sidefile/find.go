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
	perfMapPath    = "/tmp/perf-%d.map"
	jitdumpName    = "jit-%d.dump"
	jitdumpPattern = "jit-[0-9]*.dump"
)

// find looks for the files of the process. One that was found stays, even if it is deleted.
func (n *Names) find() {
	n.passedOver = nil
	perfMap := fmt.Sprintf(perfMapPath, n.identity.PID)
	if n.identity.Dir != "" {
		for _, s := range sourcesByName(n.identity) {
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
		paths := n.space.Process.Files(mapping.Path, &mapping)
		if i := slices.IndexFunc(paths, exists); i >= 0 {
			n.consider(&source{format: jitdumpFormat, name: mapping.Path, path: paths[i], origin: mapped})
		} else if len(n.named) == 0 {
			n.passedOver = append(n.passedOver, fmt.Sprintf(
				"the jitdump %s is missing: name a copy with --jitdump", mapping.Path))
		}
	}
}

// sourcesByName lists where a live process would write. Only its own view will do:
// outside a container, its id is another's.
func sourcesByName(id target.Identity) []*source {
	dir, perfMap, dump := string(id.Dir), fmt.Sprintf(perfMapPath, id.PID), fmt.Sprintf(jitdumpName, id.PID)
	return []*source{
		{format: perfMapFormat, name: perfMap, path: dir + "/root" + perfMap},
		{format: jitdumpFormat, name: "/tmp/" + dump, path: dir + "/root/tmp/" + dump},
		{format: jitdumpFormat, name: "./" + dump, path: dir + "/cwd/" + dump},
	}
}

// consider takes up a file, if it exists and is new.
func (n *Names) consider(candidate *source) {
	info, err := os.Stat(candidate.path)
	if err != nil || len(n.found) >= limits.SideFiles {
		return
	}
	for _, s := range n.sources() {
		if other, err := os.Stat(s.path); s.path == candidate.path || err == nil && os.SameFile(info, other) {
			s.origin = max(s.origin, candidate.origin)
			return
		}
	}
	candidate.leftovers = n.leftovers
	n.found = append(n.found, candidate)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
