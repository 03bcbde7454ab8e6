package bytecode

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func parse(t *testing.T, text string, handlers ...Handler) *Code {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	code, err := Parse(data, handlers, true)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func TestKindsOfSlots(t *testing.T) {
	for _, c := range []struct {
		name, code    string
		handlers      []Handler
		offset, slot  int
		initial, want Kind
		inProgress    bool
	}{
		{name: "never stored", code: "00 b1", offset: 1, initial: Double, want: Double},
		{name: "reused", code: "4b 43 b1", offset: 2, want: Float},
		{name: "before its store", code: "4b 43 b1", offset: 1, want: Reference},
		{name: "in its store", code: "4b 43 b1", offset: 1, inProgress: true},
		{name: "stored on one path", code: "990004 4b b1", offset: 4},
		{name: "the same on both paths", code: "990004 4b b1", offset: 4, initial: Reference, want: Reference},
		{name: "changed later in a loop", code: "3b 00 4b a7fffe", offset: 1},
		{name: "half of a long", code: "3f b1", offset: 1, slot: 1},
		{name: "a long whose half is lost", code: "3f 3c b1", offset: 2},
		{name: "an argument whose half is lost", code: "3c b1", offset: 1, initial: Long},
		{name: "wide", code: "c4390102 c48400000001 b1", offset: 10, slot: 258, want: Double},
		{name: "table switch", code: "4b aa0000 00000014 00000000 00000000 00000013 3b b1", offset: 21},
		{name: "rewritten lookup switch", code: "4b e40000 00000014 00000001 00000005 00000014 b1 b1", offset: 21, want: Reference},
		{name: "a handler sees each store", code: "4b 00 3b 00 b1 bf", handlers: []Handler{{1, 4, 5, true}}, offset: 5},
		{name: "but for the last", code: "4b 00 3b 00 b1 bf", handlers: []Handler{{1, 3, 5, true}}, offset: 5, want: Reference},
		{name: "fused with a field", code: "dd d00001 3c b1", offset: 5, slot: 1, want: Int},
		{name: "inside an instruction", code: "4b 110000 b1", offset: 2},
	} {
		if got := parse(t, c.code, c.handlers...).KindAt(c.offset, c.slot, c.initial, c.inProgress); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestLiveness(t *testing.T) {
	for code, want := range map[string]bool{"00 1a b1": true, "00 3b 1a b1": false, "00 1b b1": false, "00 840001 b1": true, "00 e000 b1": true, "00 b1 1a b1": false} {
		if got := parse(t, code).IsLive(0, 0); got != want {
			t.Errorf("%s: got %v", code, got)
		}
	}
	if !parse(t, "00 b1 1a b1", Handler{0, 1, 2, false}).IsLive(0, 0) {
		t.Error("a handler's load does not count")
	}
}

func TestCodeThatCannotBeFollowed(t *testing.T) {
	for _, code := range []string{"\x00", "\xa7\x00\x01", "\xa8\x00\x03\xb1", "\xca\xb1", "\xc4\x00\x00\x00\xb1", "\xaa\x00\x00\x00", "\xdc\xb1"} {
		if _, err := Parse([]byte(code), nil, false); err == nil {
			t.Errorf("% x is accepted", code)
		}
	}
}

// No run of a program may find a slot with another kind than was proven, or load one that was called dead.
func TestProofsHoldOnEveryRun(t *testing.T) {
	const slots, size = 4, 3
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 12).Draw(t, "count")
		var data []byte
		for i := range count {
			op := rapid.SampledFrom([]byte{ifeq, ifeq, iload, istore, istore + 1, istore + 2, istore + 3, istore + 4}).Draw(t, "op")
			if op == ifeq {
				jump := (rapid.IntRange(0, count).Draw(t, "target") - i) * size
				data = append(data, op, byte(jump>>8), byte(jump))
			} else {
				data = append(data, op, rapid.ByteMax(slots-1).Draw(t, "slot"), 0)
			}
		}
		code, err := Parse(append(data, voidReturn), nil, true)
		if err != nil {
			t.Fatal(err)
		}
		initial := [slots + 1]Kind{Reference, Long}
		held, dead := initial, [slots + 1]bool{}
		for at, steps := 0, 0; at < len(data) && steps < 40; steps++ {
			for slot := range slots {
				if proven := code.KindAt(at, slot, initial[slot], false); proven != None && proven != held[slot] {
					t.Fatalf("at %d slot %d holds %q, not %q", at, slot, held[slot], proven)
				}
				dead[slot] = dead[slot] || !code.IsLive(at, slot)
			}
			switch op, slot := data[at], int(data[at+1]); {
			case op == ifeq && rapid.Bool().Draw(t, "taken"):
				at += int(int8(data[at+2])) - size
			case op == iload && dead[slot]:
				t.Fatalf("at %d the dead slot %d is loaded", at, slot)
			case op != ifeq && op != iload:
				if slot > 0 && held[slot-1].Slots() == 2 {
					held[slot-1] = None
				}
				if held[slot], dead[slot] = kindsInOrder[op-istore], false; held[slot].Slots() == 2 {
					held[slot+1], dead[slot+1] = None, false
				}
			}
			at += size
		}
	})
}

func TestParametersReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		descriptors := rapid.SliceOf(rapid.StringMatching(`\[{0,2}([ZBCSIJFD]|L[a-zIL/)]+;)`)).Draw(t, "types")
		got, ok := Parameters("(" + strings.Join(descriptors, "") + ")V")
		if !ok || !slices.EqualFunc(got, descriptors, func(a Type, b string) bool { return byte(a) == b[0] }) {
			t.Fatalf("got %q, %v", got, ok)
		}
	})
}

func FuzzBytecode(f *testing.F) {
	f.Add([]byte("\x4b\x99\x00\x04\x3f\xb1"), 0, 4, 5, 0)
	f.Add([]byte("(I[JLa;)V"), 0, 0, 0, 0)
	f.Fuzz(func(t *testing.T, data []byte, start, end, offset, slot int) {
		Parameters(string(data))
		if code, err := Parse(data, []Handler{{start, end, offset, false}}, true); err == nil {
			if code.IsLive(offset, slot); code.KindAt(offset, slot, Long, true) == secondHalf {
				t.Fatal("half of a value is taken for one")
			}
		}
	})
}
