package arm64

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// TestCrossBuild builds everything for arm64. The scripts in testdata/capi then try
// the C library under qemu-user, with the variables of TestCAPI.
func TestCrossBuild(t *testing.T) {
	t.Parallel()
	skip.Without(t, "make", armCompiler, "qemu-aarch64")
	built := filepath.Join(harness.ScratchDir, "arm64-build")
	for _, args := range [][]string{
		{"make", "library", "BUILD=" + built},
		{"go", "build", "-trimpath", "-buildmode=c-shared", "-o", filepath.Join(built, "libjitbt-gdb.so"), "./gdbplugin"},
		// As a PIE the command shares its compiled packages with the libraries, which halves the work.
		{"go", "build", "-trimpath", "-buildmode=pie", "-o", built, "./cmd/jitbt"},
	} {
		build := exec.Command(args[0], args[1:]...)
		build.Dir = harness.Root
		build.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=1", "CC="+armCompiler, "MAKEFLAGS=")
		harness.MustRun(t, build)
	}
	for _, name := range []string{"jitbt", "libjitbt-gdb.so", "libjitbt.so", "jitbt-helper"} {
		file, err := elf.Open(filepath.Join(built, name))
		if err != nil {
			t.Fatal(err)
		}
		if file.Close(); file.Machine != elf.EM_AARCH64 {
			t.Errorf("%s is for %v", name, file.Machine)
		}
	}
	t.Run("capi", func(t *testing.T) {
		// A cross-compiler ignores LIBRARY_PATH and LD_RUN_PATH.
		runARM64Scripts(t, "capi", "BUILD="+built, "CPATH="+built,
			"FLAGS=@"+filepath.Join(harness.Root, "testsuite/capi/programs/flags"), "QEMU_SET_ENV=LD_LIBRARY_PATH="+built,
			"QEMU_LD_PREFIX="+armSysroot, "QEMU_CPU="+armCPU)
	})
}
