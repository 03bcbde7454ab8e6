package waits

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestARM64(t *testing.T) {
	const sysroot = "/usr/aarch64-linux-gnu"
	harness.RequirePlugin(t)
	skip.Without(t, "qemu-aarch64", "gdb-multiarch")
	program, socket := compile(t, "aarch64-linux-gnu-gcc", "locks.c", "-DNO_INHERITANCE"), filepath.Join(harness.ScratchDir, "stub")
	var gdb *harness.Session
	s := launch(t, exec.Command("qemu-aarch64", "-cpu", "cortex-a57", "-s", "262144", "-L", sysroot, "-g", socket, program), func() {
		gdb = harness.StartSession(t, t.Cleanup, harness.Launch{Path: "gdb-multiarch", Args: []string{"-iex", "set sysroot " + sysroot, program}})
		for start := time.Now(); !strings.Contains(gdb.Run("target remote "+socket), "Remote debugging") && time.Since(start) < harness.HangLimit; {
			time.Sleep(10 * time.Millisecond)
		}
		gdb.Run("break pause", "continue")
	})
	s.settle() // qemu lets the other threads run on
	s.check("gdb", gdb.Run("jitbt bt --all --json"), s.outer)
}
