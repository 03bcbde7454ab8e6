package spidermonkey

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBSpiderMonkey(t *testing.T)       { runScriptsOnShells(t, "shell") }
func TestGDBDamage(t *testing.T)             { runScriptsOnShells(t, "damage") }
func TestGDBGjs(t *testing.T)                { harness.Run(t, "gjs") }
func TestGDBGapSpiderMonkey(t *testing.T)    { runScriptsOnShells(t, "gap") }
func TestVersionsGapXPCShell(t *testing.T)   { runScriptsOnFirefoxes(t, "gap_xpcshell") }
func TestGDBLayoutFromDWARF(t *testing.T)    { harness.Run(t, "dwarf") }
func TestGDBWasm(t *testing.T)               { runScriptsOnShells(t, "wasm") }
func TestVersionsWasmTailCalls(t *testing.T) { runScriptsOnVersions(t, "wasm_tail", "140", "esr") }
func TestGDBArguments(t *testing.T)          { runScriptsOnShells(t, "arguments") }
func TestAsleep(t *testing.T)                { harness.Run(t, "asleep") }

// runScriptsOnShells runs a topic once for each SpiderMonkey shell, named by $JS.
// Another gdb gets one, as the two look alike to the plugin.
func runScriptsOnShells(t *testing.T, topic string) {
	t.Parallel()
	shells := []string{"js102", "js78"}
	if harness.GDBPath != "gdb" {
		shells = shells[:1]
	}
	for _, shell := range shells {
		t.Run(shell, func(t *testing.T) {
			skip.Without(t, shell)
			harness.Run(t, topic, "JS="+shell)
		})
	}
}
