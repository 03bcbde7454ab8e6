// Package symbols tests the symbols and lines that the plugin gives gdb for generated code.
package symbols

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBSymbols(t *testing.T)            { harness.Run(t, "commands") }
func TestGDBSymbolsAreHarmless(t *testing.T) { harness.Run(t, "harmless") }
