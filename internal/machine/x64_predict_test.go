package machine

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestPredictFollowsData(t *testing.T) {
	const compareWith5, popUnlessTaken = "\x48\x83\xfb\x05", "\x01\x58\xc3"
	for name, test := range map[string]struct {
		code      string
		rbx, rise target.Addr
	}{
		"equal":              {compareWith5 + "\x74" + popUnlessTaken, 5, 0},
		"not equal":          {compareWith5 + "\x74" + popUnlessTaken, 6, 8},
		"above":              {compareWith5 + "\x77" + popUnlessTaken, 1 << 63, 0},
		"not greater":        {compareWith5 + "\x7f" + popUnlessTaken, 1 << 63, 8},
		"an unknown word":    {"\x48\x39\xcb\x75" + popUnlessTaken, 5, 8},
		"a signed half word": {"\x48\x63\xc3\x48\xf7\xd8\x48\x01\xc4\xc3", 0xffff_fff0, 16},
	} {
		var regs target.Registers
		regs.Set(target.RIP, aheadBase)
		regs.Set(target.RSP, aheadSP)
		regs.Set(target.RBX, test.rbx)
		var got target.Addr
		for f := range Predict(load(aheadBase, []byte(test.code)).mem, regs) {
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
