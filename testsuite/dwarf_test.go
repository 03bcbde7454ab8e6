package testsuite

import "testing"

func TestGDBLayoutFromDWARF(t *testing.T) { runScripts(t, "dwarf") }
