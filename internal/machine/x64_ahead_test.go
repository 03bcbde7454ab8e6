package machine

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

const aheadBase, aheadSP = 0x1000, 0x8000

func futures(code []byte, rbx target.Addr) func(func(*Future) bool) {
	var regs target.Registers
	regs.Set(target.RIP, aheadBase)
	regs.Set(target.RSP, aheadSP)
	regs.Set(target.RBX, rbx)
	return Ahead(load(aheadBase, code).mem, regs)
}

func TestAheadFindsTheReturn(t *testing.T) {
	const testLowBit = "\xf6\xc3\x01" // of bl
	for name, test := range map[string]struct {
		code      string
		rbx, rise target.Addr
	}{
		"a call for which sp is aligned":      {"\x48\x8b\xc4\x48\x83\xe4\xe0\x50\xff\xd3\x5c\xc3", 0, 0},
		"a size kept in a descriptor":         {"\x53\x58\x48\xc1\xe8\x08\x48\x03\xe0\xc3", 0x3041, 0x30},
		"a callee that pops its arguments":    {"\x50\x50\xe8\x01\x00\x00\x00\xc3\xc2\x10\x00", 0, 0},
		"a loop that leaves only by a branch": {"\x7c\x02\xeb\xfc\x58\xc3", 0, 8},
		"a bit that is clear":                 {testLowBit + "\x74\x01\x58\xc3", 2, 0},
		"a bit that is set":                   {testLowBit + "\x74\x01\x58\xc3", 3, 8},
		"a pop to memory":                     {"\x53\x8f\x04\x24\xc3", 0, 0},
		"a jump through a register":           {"\xff\xe3\xcc\x58\xc3", aheadBase + 3, 8},
	} {
		var got target.Addr
		for f := range futures([]byte(test.code), test.rbx) {
			if f.Event == Returns {
				got = f.SP()
				break
			}
		}
		if got != aheadSP+test.rise {
			t.Errorf("%s: returns with sp %v, want %v", name, got, aheadSP+test.rise)
		}
	}
}

func checkAheadEnds(code []byte, fail func(...any)) {
	events := 0
	for range futures(code, aheadBase) {
		if events++; events > 2*maxAhead {
			fail("the look ahead does not end")
		}
	}
}

func TestAheadEndsOnAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkAheadEnds(rapid.SliceOf(rapid.Byte()).Draw(t, "code"), t.Fatal) })
}

func FuzzAhead(f *testing.F) {
	f.Add([]byte("\x74\xfe\x50\xeb\xfb"))
	f.Fuzz(func(t *testing.T, code []byte) { checkAheadEnds(code, t.Fatal) })
}
