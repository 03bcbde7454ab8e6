package testsuite

import "testing"

func TestGDBGapSpiderMonkey(t *testing.T)  { runScriptsOnShells(t, "gap_spidermonkey") }
func TestVersionsGapXPCShell(t *testing.T) { runScriptsOnFirefoxes(t, "gap_xpcshell") }
