// Package skip is the one way in which a test of this repository may be skipped.
//
// With JITBT_REQUIRE=1 or CI=true, every skip is a failure. With JITBT_REQUIRE=tools, which
// make test sets by default, only a skip for something that set-up installs is one.
//
// A test that does not apply, as to a version without the feature, is not selected at all.
package skip

import (
	"fmt"
	"os"
	"os/exec"
)

// T is a test, a fuzz target or a script.
type T interface {
	Skip(...any)
	Fatal(...any)
}

// Without skips unless each tool is installed.
func Without(t T, tools ...string) {
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			Missing(t, tool)
		}
	}
}

// Missing skips for want of something that set-up or the build provides.
func Missing(t T, what any) {
	skip(t, os.Getenv("JITBT_REQUIRE") != "", fmt.Sprint("missing: ", what))
}

// Unable skips because of the machine or the user: a test may need root, or a feature of the kernel.
func Unable(t T, why ...any) { skip(t, false, fmt.Sprint(why...)) }

func skip(t T, required bool, why string) {
	if level := os.Getenv("JITBT_REQUIRE"); required || level != "" && level != "tools" || os.Getenv("CI") == "true" {
		t.Fatal(why + " (JITBT_REQUIRE or CI forbids the skip)")
		return
	}
	t.Skip(why)
}
