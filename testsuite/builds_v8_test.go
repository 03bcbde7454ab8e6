package testsuite

import "testing"

// What V8's frames are found by does not differ between versions, so one serves.
func TestV8Builds(t *testing.T) { runScriptsOnNodes(t, "builds_v8", "20") }
