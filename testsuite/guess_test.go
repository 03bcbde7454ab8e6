package testsuite

import "testing"

// The scripts in testdata/guess use chain and stepthrough from native_test.go.
func TestGDBGuess(t *testing.T) { runScripts(t, "guess") }
