// Package capi tests the C library.
package capi

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// In the scripts, -ljitbt finds the library that was built, and $FLAGS keeps every call
// in the source on the stack, with no frame pointer.
func TestCAPI(t *testing.T) {
	harness.Run(t, "library", "CPATH="+harness.BuildDir, "LIBRARY_PATH="+harness.BuildDir, "LD_RUN_PATH="+harness.BuildDir, "FLAGS=@"+harness.Program("flags"))
}
