package expr

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	dataAddr = 0x1000
	nameAddr = dataAddr + 16
	longAddr = dataAddr + target.PageSize // more than limits.ExpressionText bytes without a zero
)

var testScope = &Scope{
	Variables:  map[string]int{"sp": 0, "kind": 1, "rbx": 2},
	Constants:  map[string]int64{"Exit": 0, "Entry": 1, "Below": -16},
	IntTables:  map[string]map[int64]int64{"header_size": {0: 16, 1: 24}},
	TextTables: map[string]map[int64]string{"tier": {1: "baseline"}},
}

func testEnv() *Env {
	data := make([]byte, target.PageSize)
	copy(data, "\xf0\xff\xff\xff\xff\xff\xff\xff\x01\x02\x00\x00\x00\x00\x00\x00fib\x00")
	data = append(data, strings.Repeat("x", 2*limits.ExpressionText)...)
	only := func(known string, addr target.Addr) func(string) (target.Addr, error) {
		return func(name string) (target.Addr, error) {
			if name != known {
				return 0, fmt.Errorf("no symbol %s", name)
			}
			return addr, nil
		}
	}
	return &Env{
		Memory: target.NewMemory(func(p []byte, addr target.Addr) error {
			if at := uint64(addr - dataAddr); at > uint64(len(data)) || copy(p, data[at:]) < len(p) {
				return errors.New("not mapped")
			}
			return nil
		}),
		Variables: []Variable{{dataAddr, true}, {1, true}, {}},
		Symbol:    only("name_1", nameAddr),
		TLS:       only("top", dataAddr+8),
		SymbolAt:  func(target.Addr) (string, error) { return "__gc_fib", nil },
	}
}

func mustCompile(t testing.TB, source string) *Expr {
	t.Helper()
	x, err := Compile(source, testScope)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return x
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		"0xffff_ffff + 1_000 + 0b1_0 + 0o7":      "4294968304",
		"  1 +\r\n\t2 # it's two\n + True":       "4",
		"0xffffffffffffffff":                     "-1",
		"-9223372036854775808 // -1":             "-9223372036854775808",
		"kind & 1 == 1":                          "1",
		"-7 // 2":                                "-4",
		"-7 % 2":                                 "1",
		"u8(sp) + u16(sp + 8)":                   "753",
		"u32(sp)":                                "4294967280",
		"i8(sp) + i16(sp) + i32(sp) + i64(sp)":   "-64",
		"u64(sp) >> 48":                          "65535",
		"(u64(sp) & ~7) >> 48":                   "65535",
		"i32(sp) >> 1":                           "-8",
		"Below >> 1":                             "-8",
		"u64(tls('top'))":                        "513",
		"header_size[kind]":                      "24",
		"kind in tier and 2 not in header_size":  "1",
		"kind in [Exit, Entry]":                  "1",
		"0 and rbx or (1 if kind else u64(0))":   "1",
		"tier[kind] + ' #1_0 ' + str(-3)":        "baseline #1_0 -3",
		"cstring(sym('name_1')) if kind else ''": "fib",
		"string(sp + 16, 2) + string(0, 0)":      "fi",
		"hex(u64(sp)) + hex(i8(sp))":             "0xfffffffffffffff0-0x10",
		"symbol(sp)[5:]":                         "fib",
		"'abcd'[-9:-1] + 'abcd'[3:1] + 'e'[:9]":  "abce",
		`"é\x41" + '\''`:                         "éA'",
	} {
		if got, err := mustCompile(t, source).Text(testEnv()); got != want || err != nil {
			t.Errorf("%s = %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestEvaluationErrors(t *testing.T) {
	env := testEnv()
	for source, want := range map[string]string{
		"1 // u64(rbx)":                "rbx is unknown in this frame",
		"1 % Exit":                     "division by zero",
		"1 << -1":                      "shift by a negative count",
		"header_size[u8(8)]":           "cannot read 0x8: not mapped",
		"tier[7]":                      "table tier has no entry for 7",
		"cstring(sym('top'))":          "no symbol top",
		"string(sp, -1)":               "the string at 0x1000 has a length of -1, outside 0 to 4096",
		"string(sp, 4096) + 'a'":       "text is longer than 4096 bytes",
		"cstring(sp + 4096)":           fmt.Sprintf("the text at %#x is longer than 4096 bytes", longAddr),
		"symbol(rbx) + string(rbx, 1)": "rbx is unknown in this frame",
	} {
		if got, err := mustCompile(t, source).Text(env); got != "" || err == nil || err.Error() != want {
			t.Errorf("%s = %q, %v; want the error %q", source, got, err, want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for _, test := range []struct {
		source       string
		line, column int
		message      string
	}{
		{" ", 1, 1, "it is empty"},
		{"  1_0 + knid", 1, 9, `unknown name "knid"; did you mean "kind"?`},
		{"1 +\r\n  exit", 2, 3, `did you mean "Exit"?`},
		{"true", 1, 1, `did you mean "True"?`},
		{"'é' + cstrng(sp)", 1, 7, `unknown function "cstrng"; did you mean "cstring"?`},
		{"1 + headersize[0]", 1, 5, `did you mean "header_size"?`},
		{"1 in teir", 1, 6, `did you mean "tier"?`},
		{"tier", 1, 1, "write tier[key]"},
		{"u64('a')", 1, 5, "expected an integer, found text"},
		{"u64(tier[1])", 1, 5, "expected an integer, found text"},
		{"u64(hex(1))", 1, 5, "expected an integer, found text"},
		{"'a' if sp else 1", 1, 16, "expected text, found an integer"},
		{"'a' + 1", 1, 7, "use str(n) or hex(n)"},
		{"'a' * 2", 1, 1, "the only operator for text is +"},
		{"string(sp)", 1, 1, "write string(address, length)"},
		{"sym(top)", 1, 1, "one name in quotes"},
		{"u64(hex(1) + 'a')", 1, 5, "expected an integer, found text"},
		{"sp / 8", 1, 1, "write //"},
		{"2 ** 8", 1, 1, "there is no **"},
		{"1 + 1.5", 1, 5, "must be integers"},
		{"0x1_0000_0000_0000_0000", 1, 1, "does not fit"},
		{"1 + sp.next", 1, 5, "there are no fields"},
		{"[a for a in tier]", 1, 1, "not supported"},
		{"sp && kind", 1, 5, `write "and"`},
		{"kind = 1", 1, 6, "write =="},
		{"u64(sp", 1, 6, "brackets"},
		{"sym('a)", 1, 5, "quote"},
		{"$rsp", 1, 1, "without $"},
		{"sp + + * 8", 1, 8, "invalid syntax"},
		{"1 + 010", 1, 5, "invalid syntax"},
		{strings.Repeat("(", limits.Expression+1), 1, 1, "the limit is 4096"},
		{strings.Repeat("-", limits.ExpressionDepth) + "1", 1, limits.ExpressionDepth + 1, "nest more than 100 deep"},
	} {
		_, err := Compile(test.source, testScope)
		got, ok := errors.AsType[*Error](err)
		if !ok || got.Line != test.line || got.Column != test.column || !strings.Contains(got.Message, test.message) {
			t.Errorf("%.40q: got %v; want %d:%d: %s", test.source, err, test.line, test.column, test.message)
		}
	}
}

func TestMissingMayEvaluate(t *testing.T) {
	env, failing, working := testEnv(), mustCompile(t, "u64(0)"), mustCompile(t, "sp + 1")
	env.Missing = func(int) (target.Addr, error) {
		if _, err := failing.Addr(env); err == nil {
			t.Error("read address 0")
		}
		return working.Addr(env)
	}
	if got, err := mustCompile(t, "rbx - sp").Int(env); got != 1 || err != nil {
		t.Errorf("got %d, %v; want 1", got, err)
	}
}

func TestSuggestOnlyWhatIsClose(t *testing.T) {
	for name, want := range map[string]string{"caf": `; did you mean "cfa"?`, "colour": "", "x": ""} {
		if got := Suggest(name, []string{"caller", "cfa", "y"}); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

// typedFrameStep returns the evaluations that unwind one frame with a descriptor word.
func typedFrameStep(t testing.TB) func() {
	env := testEnv()
	var step []*Expr
	for _, source := range []string{
		"kind in (Exit, Entry) and 0 < sp <= sym('name_1')", "sp + header_size[kind]",
		"u64(sp)", "sp + (u64(sp + 8) >> 8)", "u64(sp + 8) & 15",
	} {
		step = append(step, mustCompile(t, source))
	}
	return func() {
		for _, x := range step {
			if _, err := x.Int(env); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestIntegersAllocateNothing(t *testing.T) {
	if n := testing.AllocsPerRun(10, typedFrameStep(t)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkStep(b *testing.B) {
	step := typedFrameStep(b)
	for b.Loop() {
		step()
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("sp + header_size[kind] if 0 < i32(sp) >> 1_0 <= 3 or kind not in (1, 2) else -1 // rbx")
	f.Add(" tier[1] + cstring(sym('name_1'))[1:-1] + hex(~0) # é\r\n + string(tls(\"top\"), 2)")
	f.Fuzz(func(t *testing.T, source string) {
		x, err := Compile(source, testScope)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Column < 1 || e.Column > len(source)+1 {
				t.Fatalf("misplaced error: %v", err)
			}
			return
		}
		if text, err := x.Text(testEnv()); err != nil && text != "" {
			t.Fatalf("gave both %q and %v", text, err)
		}
	})
}
