// Package cpython tests stacks through CPython.
//
// A script sees $PYTHON, an interpreter with no symbols or DWARF; $PYTHON_ORIGINAL, the file that it was
// copied from; $PYTHON_PREFIX, under which that is installed; $PYTHON_MINOR, such as 13; and $PYTHON_ABI,
// such as 3.13t, which is in the names of its folder of headers and of its library in $PYTHON_LIBRARIES.
package cpython

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

// A build is one installed CPython.
type build struct {
	minor        int
	freeThreaded bool
	prefix       string
	strip        func() error // makes the stripped copy, once
}

var (
	// debian serves make test.
	debian = newBuild(11, false, "/usr")
	// condaForge serves make test-versions.
	condaForge = []*build{
		condaBuild(10, false), condaBuild(12, false), condaBuild(13, false), condaBuild(14, false), condaBuild(15, false),
		condaBuild(13, true), condaBuild(14, true),
	}
)

func condaBuild(minor int, freeThreaded bool) *build {
	name := "python"
	if freeThreaded {
		name += "-freethreading"
	}
	return newBuild(minor, freeThreaded, filepath.Join(os.Getenv("JITBT_TOOLS"), fmt.Sprintf("%s-3.%d", name, minor)))
}

func newBuild(minor int, freeThreaded bool, prefix string) *build {
	b := &build{minor: minor, freeThreaded: freeThreaded, prefix: prefix}
	b.strip = sync.OnceValue(b.makeStrippedCopy)
	return b
}

// String gives the version as file names have it, such as 3.13t.
func (b *build) String() string {
	if b.freeThreaded {
		return fmt.Sprintf("3.%dt", b.minor)
	}
	return fmt.Sprintf("3.%d", b.minor)
}

func (b *build) original() string { return filepath.Join(b.prefix, "bin", "python"+b.String()) }

// libraries is the folder of libpython.
func (b *build) libraries() string {
	if b.prefix == "/usr" {
		return "/usr/lib/x86_64-linux-gnu"
	}
	return filepath.Join(b.prefix, "lib")
}

func (b *build) copyPrefix() string { return filepath.Join(harness.ScratchDir, "python-"+b.String()) }

func (b *build) copyPath() string { return filepath.Join(b.copyPrefix(), "bin/python3") }

// makeStrippedCopy puts the copy beside a link to the original's lib, where it looks for its modules.
func (b *build) makeStrippedCopy() error {
	if err := os.MkdirAll(filepath.Dir(b.copyPath()), 0o755); err != nil {
		return err
	}
	if err := stripCopy(b.original(), b.copyPath()); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(b.prefix, "lib"), filepath.Join(b.copyPrefix(), "lib"))
}

// stripped returns the path of a copy with no symbols or DWARF.
func (b *build) stripped(t *testing.T) string {
	skip.Without(t, b.original(), "strip")
	if err := b.strip(); err != nil {
		t.Fatal(err)
	}
	return b.copyPath()
}

// run runs the scripts of a topic, with vars (NAME=VALUE) added to their environment.
func (b *build) run(t *testing.T, topic string, vars ...string) {
	harness.Run(t, topic, slices.Concat([]string{
		"PYTHON=" + b.stripped(t), "PYTHON_ORIGINAL=" + b.original(), "PYTHON_PREFIX=" + b.prefix,
		"PYTHON_MINOR=" + strconv.Itoa(b.minor), "PYTHON_ABI=" + b.String(), "PYTHONDONTWRITEBYTECODE=1",
		"PYTHON_LIBRARIES=" + b.libraries(),
	}, vars)...)
}

// runOnVersions runs a topic on each of conda-forge's builds that applies, or on all if applies is nil.
func runOnVersions(t *testing.T, topic string, applies func(*build) bool, vars ...string) {
	t.Parallel()
	for _, b := range condaForge {
		if applies == nil || applies(b) {
			t.Run(b.String(), func(t *testing.T) { b.run(t, topic, vars...) })
		}
	}
}
