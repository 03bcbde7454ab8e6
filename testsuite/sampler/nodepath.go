package sampler

import (
	"os"
	"path/filepath"
)

// NodePath returns the node of a major version that scripts/setup has installed. It leaves
// out 20 if the one on the PATH is that.
func NodePath(major string) string {
	path := filepath.Join(os.Getenv("JITBT_TOOLS"), "nodejs-"+major, "bin/node")
	if _, err := os.Stat(path); err != nil && major == "20" {
		return "node"
	}
	return path
}
