// Package install tests make install and the packages.
package install

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The scripts install and pack jitbt. Builds use this machine's Go with its caches.
func TestInstall(t *testing.T) {
	skip.Without(t, "go")
	vars := []string{"GOPROXY=off"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		vars = append(vars, name+"="+strings.TrimSpace(string(value)))
	}
	harness.Run(t, "install", vars...)
}
