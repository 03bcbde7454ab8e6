// Package native tests native frames, with and without call frame information.
package native

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBNative(t *testing.T) { harness.Run(t, "stacks") }
