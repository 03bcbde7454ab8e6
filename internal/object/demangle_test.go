package object

import (
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/limits"
)

func TestDemangleLeavesDeepNames(t *testing.T) {
	r := strings.Repeat
	for kind, nest := range map[string]func(int) string{
		"pointers":    func(n int) string { return "_Z1f" + r("P", n) + "i" },
		"templates":   func(n int) string { return "_Z1f" + r("1aI", n) + "i" + r("E", n) },
		"local names": func(n int) string { return "_Z" + r("Z", n) + "1fv" + r("E1gv", n) },
		"conversions": func(n int) string { return "_ZN1a" + r("cvN1a", n) + r("E", n+1) + "v" },
	} {
		if name := nest(limits.MangledDepth / 4); strings.HasPrefix(Demangle(name), "_Z") {
			t.Errorf("%s: a name within the limit is not demangled", kind)
		}
		if name := nest(2 * limits.MangledDepth); !strings.HasPrefix(name, Demangle(name)) {
			t.Errorf("%s: a name past the limit is demangled", kind)
		}
	}
	if wide := "_Z1f" + r("P1a", 4*limits.MangledDepth); !strings.HasPrefix(Demangle(wide), "f(a*, a*") {
		t.Error("a long and shallow name is not demangled")
	}
}
