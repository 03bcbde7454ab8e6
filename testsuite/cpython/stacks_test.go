package cpython

import "testing"

func TestStacks(t *testing.T)         { debian.run(t, "stacks") }
func TestVersionsStacks(t *testing.T) { runOnVersions(t, "stacks", nil) }

// These need what only Debian has: a debug build, a static library, python-gdb.py and greenlet.
func TestDebian(t *testing.T) { debian.run(t, "debian") }

// conda-forge has no library of 3.15.
func TestEmbedded(t *testing.T) { debian.run(t, "embedded") }
func TestVersionsEmbedded(t *testing.T) {
	runOnVersions(t, "embedded", func(b *build) bool { return b.minor < 15 })
}

func TestUnknownVersion(t *testing.T)         { debian.run(t, "unknown") }
func TestVersionsUnknownVersion(t *testing.T) { runOnVersions(t, "unknown", nil) }

func TestVersionsTooOld(t *testing.T) { condaBuild(9, false).run(t, "old") }
