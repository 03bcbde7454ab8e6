package testsuite

import "testing"

func TestGDBWasm(t *testing.T) { runScriptsOnShells(t, "wasm") }
