package testsuite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The scripts in testdata/install install and pack jitbt. They see $ROOT, the source tree, and
// $INSTALL, the folder of their programs. Builds use this machine's Go with its caches.
// They have one command of their own:
//
//	needoverlay
//		Skip the rest of the script unless programs/install/overlaid can run.
func TestInstall(t *testing.T) {
	require(t, "go")
	vars := []string{"ROOT=" + absolute(".."), "INSTALL=" + filepath.Join(programsDir, "install"), "GOPROXY=off"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		vars = append(vars, name+"="+strings.TrimSpace(string(value)))
	}
	runScripts(t, "install", vars...)
}

func init() {
	commands["needoverlay"] = func(s *script, _ []string) {
		if os.Geteuid() != 0 || s.Exec(filepath.Join(s.Getenv("INSTALL"), "overlaid"), "true") != nil {
			s.t.Skip("the rest needs root, with mount namespaces and overlays")
		}
	}
}
