// Package guess tests generated code that nothing describes.
package guess

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBGuess(t *testing.T) { harness.Run(t, "stacks") }
