package testsuite

import "testing"

// The scripts in testdata/arm64_generated see $EXAMPLE and $FORMS, as on x86-64.
func TestARM64Generated(t *testing.T) {
	runARM64Scripts(t, "arm64_generated", "EXAMPLE="+absolute("../examples/tinyjit"), "FORMS="+absolute("programs/forms"))
}
