package testsuite

import (
	"path/filepath"
	"testing"
)

// The scripts in testdata/capi try the C library. They see $CAPI, the folder of their
// programs, and $ROOT, the source tree. -ljitbt finds the library that was built, and
// $FLAGS keeps every call in the source on the stack, with no frame pointer.
func TestCAPI(t *testing.T) {
	runScripts(t, "capi", "CAPI="+filepath.Join(programsDir, "capi"), "ROOT="+absolute(".."),
		"INSTALL="+filepath.Join(programsDir, "install"), // for needoverlay
		"CPATH="+buildDir, "LIBRARY_PATH="+buildDir, "LD_RUN_PATH="+buildDir,
		"FLAGS=@"+filepath.Join(programsDir, "capi", "flags"))
}
