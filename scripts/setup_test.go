package scripts_test

import (
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// runSetup runs setup with the package managers replaced by the given shell scripts.
func runSetup(t *testing.T, target string, fakes map[string]string) (output string, ok bool) {
	t.Helper()
	bin := t.TempDir()
	fakes["sudo"] = `exec "$@"`
	for name, script := range fakes {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("./setup", target)
	cmd.Env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "JITBT_TOOLS="+t.TempDir())
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func TestSetupInstallsOnlyWhatIsMissing(t *testing.T) {
	const (
		allInstalled = `echo " installed"`
		// gdb was removed but not purged, and gcc was never there.
		twoMissing = `case $* in *" gdb") echo " config-files";; *" gcc") exit 1;; *) echo " installed";; esac`
		aptWorks   = `shift 3; echo "apt-get $*" >&2`
		installing = "setup: installing from Debian: gcc gdb\n"
	)
	for _, c := range []struct {
		name, dpkgQuery, aptGet, want string
		ok                            bool
	}{
		{"nothing missing", allInstalled, aptWorks, "", true},
		{"two missing", twoMissing, aptWorks,
			installing + "apt-get update\napt-get install -y --no-install-recommends gcc gdb\n", true},
		{"apt fails", twoMissing, "exit 100",
			installing + "setup: cannot install the missing Debian packages. As root, run: apt-get install gcc gdb\n", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, ok := runSetup(t, "demo", map[string]string{"dpkg-query": c.dpkgQuery, "apt-get": c.aptGet})
			if diff := cmp.Diff(c.want, got); diff != "" || ok != c.ok {
				t.Errorf("succeeded: %v, want %v; output (-want +got):\n%s", ok, c.ok, diff)
			}
		})
	}
}

func TestPinnedToolchainSatisfiesGoMod(t *testing.T) {
	versionsIn := func(file, pattern string) [][]string {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		found := regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
		if found == nil {
			t.Fatalf("%s names no Go version", file)
		}
		return found
	}
	wanted := "go" + versionsIn("../go.mod", `(?m)^go (\S+)`)[0][1]
	for _, pinned := range versionsIn("go-toolchain.sum", `-(go[0-9.]+)\.linux`) {
		if version.Compare(pinned[1], wanted) < 0 {
			t.Errorf("go-toolchain.sum pins %s, but go.mod asks for %s", pinned[1], wanted)
		}
	}
}
