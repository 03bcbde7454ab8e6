package testsuite

import "testing"

func TestGDBWrongFile(t *testing.T) { runScripts(t, "wrongfile") }
