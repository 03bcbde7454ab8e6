package testsuite

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestCrossBuild builds everything for arm64. The scripts in testdata/capi_arm64 then try
// the C library under qemu-user, with the variables of TestCAPI.
func TestCrossBuild(t *testing.T) {
	t.Parallel()
	require(t, "make", armCompiler, "qemu-aarch64")
	built := filepath.Join(scratchDir, "arm64-build")
	for _, args := range [][]string{
		{"make", "library", "BUILD=" + built},
		{"go", "build", "-trimpath", "-buildmode=c-shared", "-o", filepath.Join(built, "libjitbt-gdb.so"), "./gdbplugin"},
		// As a PIE the command shares its compiled packages with the libraries, which halves the work.
		{"go", "build", "-trimpath", "-buildmode=pie", "-o", built, "./cmd/jitbt"},
	} {
		build := exec.Command(args[0], args[1:]...)
		build.Dir = ".."
		build.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=1", "CC="+armCompiler, "MAKEFLAGS=")
		mustRun(t, build)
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
		runARM64Scripts(t, "capi_arm64", "BUILD="+built, "CAPI="+filepath.Join(programsDir, "capi"), "CPATH="+built,
			"FLAGS=@"+filepath.Join(programsDir, "capi", "flags"), "QEMU_SET_ENV=LD_LIBRARY_PATH="+built,
			"QEMU_LD_PREFIX="+armSysroot, "QEMU_CPU="+armCPU)
	})
}
