package cpython

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestStacks(t *testing.T)         { debian.run(t, "stacks") }
func TestVersionsStacks(t *testing.T) { runOnVersions(t, "stacks", nil) }

// These need what only Debian has: a debug build, a static library and python-gdb.py.
func TestDebian(t *testing.T) { debian.run(t, "debian") }

func TestGreenlet(t *testing.T) {
	debian.run(t, "greenlet", greenletIn(t, "/usr/lib/python3/dist-packages"))
}

func TestVersionsGreenlet(t *testing.T) {
	t.Parallel()
	for _, b := range condaForge {
		if b.minor < 15 && !b.freeThreaded {
			packages := filepath.Join(os.Getenv("JITBT_TOOLS"), "greenlet-*", "lib/python"+b.String(), "site-packages")
			t.Run(b.String(), func(t *testing.T) { b.run(t, "greenlet", greenletIn(t, packages)) })
		}
	}
}

// greenletIn gives the variable that has a script take the module from a folder that matches a pattern.
func greenletIn(t *testing.T, packages string) string {
	pattern := filepath.Join(packages, "greenlet")
	found, _ := filepath.Glob(pattern)
	if found == nil {
		skip.Missing(t, pattern)
	}
	return "PACKAGES=" + filepath.Dir(found[0])
}

// conda-forge has no library of 3.15.
func TestEmbedded(t *testing.T) { debian.run(t, "embedded") }
func TestVersionsEmbedded(t *testing.T) {
	runOnVersions(t, "embedded", func(b *build) bool { return b.minor < 15 })
}

func TestUnknownVersion(t *testing.T)         { debian.run(t, "unknown") }
func TestVersionsUnknownVersion(t *testing.T) { runOnVersions(t, "unknown", nil) }

func TestVersionsTooOld(t *testing.T) { condaBuild(9, false).run(t, "old") }
