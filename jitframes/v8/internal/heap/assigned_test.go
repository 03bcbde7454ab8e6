package heap

import (
	"strings"
	"testing"
)

func TestMayAssign(t *testing.T) {
	for want, bodies := range map[bool][]string{
		true: {
			"a = 1", "a=1", "a /* b */ += 1", "a >>>= 1", "a **= 2", "a ??= b", "a ||= b", "a++", "-- a", "(a) = 1", "++(a);",
			"var a = 1", "for (a of b);", "for (var a in b);", "function a() {}", "() => { a = 1 }", "eval(b)",
			"[a] = b", "[a, b] = [b, a]", "[...a] = b", "({a} = b)", "({k: [a, c = ']']} = b)", "({a = 1} = b)", "for ([a, b] of c);",
			"[a, b = /]/] = c", "[a," + strings.Repeat(" b,", maxPatternText) + "] = c",
		},
		false: {
			"", "return a", "a == 1", "a === 1", "a <= 1 || a >= 2 || a != 3", "b = a;", "b.a = 1", "a.b = 1", "a[0]++", "++a.b",
			"ab = $a = a_ = 1", "f(a, b); c[0] = 1", "return [a, {a}];", "b = a, c = 1;", "a instanceof B", "f(a => 1)", "b.eval(a)",
		},
	} {
		for _, body := range bodies {
			if got := mayAssign(body, "a"); got != want {
				t.Errorf("%s: got %v", body, got)
			}
		}
	}
}
