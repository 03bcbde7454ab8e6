// Package registered tests generated code that a program registers, or names in a side file.
package registered

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBRegistered(t *testing.T) { runScriptsWithORC(t, "jits") }

// runScriptsWithORC sets $ORC_HOST, and $CHAIN, which is the IR of chain.c with lines
// and without frame pointers.
func runScriptsWithORC(t *testing.T, topic string) {
	skip.Without(t, "gcc", "clang-14", "llvm-config-14")
	if out, err := buildORC(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	harness.Run(t, topic, "ORC_HOST="+filepath.Join(harness.ScratchDir, "orc_host"), "CHAIN="+filepath.Join(harness.ScratchDir, "chain.ll"))
}

var buildORC = sync.OnceValues(func() ([]byte, error) {
	build := exec.Command("sh", "-ec", `
		gcc -o orc_host "$0/orc_host.c" $(llvm-config-14 --cflags --ldflags --libs)
		clang-14 -O1 -g -fomit-frame-pointer -fno-optimize-sibling-calls -S -emit-llvm "$0/chain.c"`,
		harness.ProgramsDir)
	build.Dir = harness.ScratchDir
	return build.CombinedOutput()
})

// The script in testdata/libgcc links its program with the flag $LINK.
func TestGDBLibgcc(t *testing.T) {
	t.Parallel()
	for _, link := range []string{"-shared-libgcc", "-static-libgcc", "-static"} {
		t.Run(link, func(t *testing.T) { harness.Run(t, "libgcc", "LINK="+link) })
	}
}

// A libgcc of GCC 13 or later keeps its records in B-trees.
func TestVersionsLibgcc(t *testing.T) {
	library := sampler.Installed("libgcc-16", "lib/libgcc_s.so.1")
	if _, err := os.Stat(library); err != nil {
		skip.Missing(t, library)
	}
	harness.Run(t, "libgcc", "LINK=-Wl,"+library+",-rpath,"+filepath.Dir(library))
}
