package machine

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestSimulateFillsMemory(t *testing.T) {
	// mov rdi, rsp; stosq; rep stosq; ret
	const code, repeats = "\x48\x89\xe7\x48\xab\xf3\x48\xab\xc3", 40
	const end = simSP + (1+repeats)*target.WordSize
	s := firstReturn(t, target.AMD64, code, stopped(target.AMD64, map[target.Reg]target.Addr{target.RCX: repeats}))
	if rdi, _ := s.Regs.Get(target.RDI); rdi != end {
		t.Errorf("rdi is %v", rdi)
	}
	for at, want := range map[target.Addr]bool{simSP - target.WordSize: false, simSP: true, end - target.WordSize: true, end: false} {
		if s.Wrote(at) != want {
			t.Errorf("Wrote(%v) is not %v", at, want)
		}
	}
}

func TestSimulateSeesASwitchOfStacks(t *testing.T) {
	// sub rsp, 8; lea rsp, [rbx-64]; ret
	const code, other = "\x48\x83\xec\x08\x48\x8d\x63\xc0\xc3", 0x4040
	regs := stopped(target.AMD64, map[target.Reg]target.Addr{target.RBX: other})
	s := First(target.AMD64, load(simPC, []byte(code)).mem, regs, SwitchesSP)
	if s == nil || s.SP() != simSP-8 || s.Target != other-64 {
		t.Fatalf("the switch is %+v", s)
	}
}
