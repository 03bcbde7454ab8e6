package spidermonkey

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestVersionsProbed(t *testing.T) { runScriptsOnVersions(t, "probed", "128", "157") }

// A known Firefox that claims another version starts from a table that is wrong
// for it, so its stacks are right only if probing finds what differs.
func TestVersionsMislabelled(t *testing.T) {
	t.Parallel()
	for version, claimed := range map[string]string{"115": "139", "140": "999"} {
		t.Run(version+"_as_"+claimed, func(t *testing.T) {
			path := sampler.Firefox(version)
			skip.Without(t, path)
			harness.Run(t, "probed", "FIREFOX="+relabel(t, path, version, claimed))
		})
	}
}

// relabel returns a copy of a Firefox whose engine gives another major version.
func relabel(t *testing.T, path, version, claimed string) string {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	from, to := filepath.Dir(path), t.TempDir()
	entries, err := os.ReadDir(from)
	check(err)
	for _, entry := range entries {
		name := entry.Name()
		// The launcher, the program and its list of libraries lead to their real folder.
		if !slices.Contains([]string{"firefox", "firefox-bin", "dependentlibs.list", "libxul.so"}, name) {
			check(os.Symlink(filepath.Join(from, name), filepath.Join(to, name)))
			continue
		}
		data, err := os.ReadFile(filepath.Join(from, name))
		check(err)
		data = bytes.ReplaceAll(data, []byte("JavaScript-C"+version), []byte("JavaScript-C"+claimed))
		check(os.WriteFile(filepath.Join(to, name), data, 0o700))
	}
	return filepath.Join(to, filepath.Base(path))
}
