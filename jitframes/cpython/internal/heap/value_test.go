package heap

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/value"
)

func drawImage(t *rapid.T) *image { return newImage(t, rapid.SampledFrom(tabled).Draw(t, "branch")) }

func TestStringsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		widest := rapid.SampledFrom([]rune{0x7f, 0xff, 0xd7ff, 0x10ffff}).Draw(t, "widest")
		text := rapid.SliceOf(rapid.Int32Range(0, widest).Filter(func(c rune) bool { return c < 0xdc80 || c > 0xdcff })).Draw(t, "text")
		p, limit := drawImage(t), rapid.IntRange(0, 20).Draw(t, "limit")
		at := p.str(text, rapid.Bool().Draw(t, "compact"))
		r := p.heap().Reader()
		want := string(text[:min(limit, len(text))])
		if got, length := r.String(at, limit); got != want || length != len(text) || r.Err() != nil {
			t.Fatalf("got %q of %d, %v; want %q of %d", got, length, r.Err(), want, len(text))
		}
	})
}

func TestNameHasTheBytesOfAPath(t *testing.T) {
	p := newImage(t, "3.12")
	at := p.str([]rune{'é', '/', 0xdcff}, true)
	if got := p.heap().Reader().Name(at); got != "é/\xff" {
		t.Errorf("got %q", got)
	}
}

func TestIntegersReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := new(big.Int).SetBytes(rapid.SliceOfN(rapid.Byte(), 0, 24).Draw(t, "magnitude"))
		if rapid.Bool().Draw(t, "negative") {
			n.Neg(n)
		}
		want := n.String()
		if n.BitLen() > value.MaxBigIntBits {
			want = fmt.Sprintf("<int of %d bits>", n.BitLen())
		}
		p := drawImage(t)
		if at := p.integer(n); p.heap().Value(at) != want {
			t.Fatalf("got %s, want %s", p.heap().Value(at), want)
		}
	})
}

func TestFloatsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Float64().Draw(t, "n")
		text := formatFloat(n)
		if back, err := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(back) != math.Float64bits(n) || !strings.ContainsAny(text, ".en") {
			t.Fatalf("%v is written as %s", n, text)
		}
	})
}

func TestTaggedReferences(t *testing.T) {
	p := newImage(t, "3.12")
	borrowed := p.name("a") | 1
	for reference, want := range map[addr]string{0: "<unbound>", 1: "<unbound>", 5<<2 | 3: "5", math.MaxUint64: "-1", borrowed: `"a"`} {
		if got := p.heap().Value(reference); got != want {
			t.Errorf("%v: got %s, want %s", reference, got, want)
		}
	}
}

func TestDamagedValuesAreUnavailable(t *testing.T) {
	text, number := func(p *image) addr { return p.name("text") }, func(p *image) addr { return p.integer(big.NewInt(7)) }
	for what, c := range map[string]struct {
		make   func(*image) addr
		offset int
		damage any
	}{
		"freed, as the last of its pool": {text, 0, addr(0)},
		"freed, with a link":             {text, 0, addr(0x7f0000001000)},
		"freed, in a heap without PIE":   {text, 0, addr(imageAt)},
		"unreadable type":                {text, 8, addr(8)},
		"negative length":                {text, 16, int64(-1)},
		"characters at no address":       {text, 32, uint8(1 << 2)},
		"characters of three bytes":      {text, 32, uint8(3<<2 | 1<<5)},
		"ASCII of two bytes":             {text, 32, uint8(2<<2 | 3<<5)},
		"ASCII that is not":              {text, 48, uint8(0xe9)},
		"digit of 31 bits":               {number, 24, uint32(1 << 30)},
		"leading zero":                   {number, 24, uint32(0)},
		"endless digits":                 {number, 16, int64(math.MinInt64)},
	} {
		p := newImage(t, "3.11")
		at := c.make(p)
		p.put(at, c.offset, c.damage)
		if got := p.heap().Value(at); got != value.Unavailable {
			t.Errorf("%s: got %s", what, got)
		}
	}
}

// sampleCall returns the frame and the code of a call f(n=-5, s="é☃", b=b"\xff", t=()).
func (p *image) sampleCall() (frame, code addr) {
	code = p.code("f", "app.py", 3, []byte{0x82, 0, 0xd8, 1, 2}, "n", "s", "b", "t")
	locals := []addr{p.integer(big.NewInt(-5)), p.name("é☃"), p.bytes([]byte{0xff}), p.tuple()}
	frame = p.place(make([]byte, offset(p.l.Frame.Locals)+8*len(locals)))
	p.put(frame, offset(p.l.Frame.Locals), locals)
	return frame, code
}

func TestArguments(t *testing.T) {
	for _, branch := range tabled {
		for values, want := range map[bool]string{
			true:  `[{n -5} {s "é☃"} {b b"\xff"} {t <tuple of length 0>}]`,
			false: `[{n -5} {s <string of length 2>} {b <bytes of length 1>} {t <tuple of length 0>}]`,
		} {
			p := newImage(t, branch)
			frame, code := p.sampleCall()
			h := p.heap()
			h.Space.Values = values
			if got := fmt.Sprint(h.Args(frame, h.Code(code))); got != want {
				t.Errorf("%s: got %s, want %s", branch, got, want)
			}
		}
	}
}

// A call whose arguments cannot be listed must not look like one that has none.
func TestUnreadableFormalsAreSaid(t *testing.T) {
	p := newImage(t, "3.12")
	frame, code := p.sampleCall()
	p.put(code, offset(p.l.Code.LocalNames), addr(8))
	h := p.heap()
	if got := fmt.Sprint(h.Args(frame, h.Code(code))); got != "[{... <unavailable>}]" {
		t.Errorf("got %s", got)
	}
}

func checkDamagedCall(t fataler, branch string, at int, damage []byte) {
	const longest = 12 * value.MaxChars // if every character is escaped
	p := newImage(t, branch)
	frame, codeAt := p.sampleCall()
	copy(p.data[at%len(p.data):], damage)
	h := p.heap()
	r, code := h.Reader(), h.Code(codeAt)
	if line := r.Line(code, r.Instruction(frame, code)); line != 0 && r.Err() != nil {
		t.Fatalf("line %d comes with %v", line, r.Err())
	}
	args := h.Args(frame, code)
	if len(args) > value.MaxArgs+1 {
		t.Fatalf("%d arguments", len(args))
	}
	for _, arg := range args {
		if text := arg.Value.String(); text == "" || len(text) > longest {
			t.Fatalf("%s is %q", arg.Name, text)
		}
	}
}

func TestDamagedCallsStayShort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkDamagedCall(t, rapid.SampledFrom(tabled).Draw(t, "branch"), rapid.IntRange(0, 4095).Draw(t, "at"), rapid.SliceOf(rapid.Byte()).Draw(t, "damage"))
	})
}

func FuzzPythonCall(f *testing.F) {
	for branch := range uint8(len(tabled)) {
		f.Add(branch, uint16(400), []byte{0xff, 0xff, 0xff, 0x7f})
	}
	f.Fuzz(func(t *testing.T, branch uint8, at uint16, damage []byte) {
		checkDamagedCall(t, tabled[int(branch)%len(tabled)], int(at), damage)
	})
}
