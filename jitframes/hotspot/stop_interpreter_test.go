package hotspot

import "testing"

func TestCodeletRoles(t *testing.T) {
	for description, want := range map[string]codeletRole{
		"method entry point (kind = zerolocals_synchronized)": buildsFrame,
		"method entry point (kind = native)":                  buildsFrame,
		"native method entry point (kind = native)":           buildsFrame,
		"method entry point (kind = java_lang_math_sin)":      intrinsic,
		"result handlers for native calls":                    subroutine,
		"return entry points":                                 runsInFrame,
	} {
		if got := roleOf(description); got != want {
			t.Errorf("%s: got role %d, want %d", description, got, want)
		}
	}
}
