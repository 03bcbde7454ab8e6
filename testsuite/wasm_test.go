package testsuite

import "testing"

func TestGDBWasm(t *testing.T) { runScriptsOnShells(t, "wasm") }

func TestVersionsWasmTailCalls(t *testing.T) { runScriptsOnVersions(t, "wasm_tail", "140", "esr") }
