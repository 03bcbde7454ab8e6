package machine

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestOutOfLine(t *testing.T) {
	const start = target.PageSize
	code := []byte{
		0x75, 0x03, // 0: jne 5
		0x90,       // 2: nop
		0xeb, 0xfb, // 3: jmp 0, the body's last
		0x50,       // 5: push rax
		0x58,       // 6: pop rax
		0xeb, 0xf9, // 7: jmp 2
		0x90, // 9: nop
		0xc3, // 10: ret
	}
	mem := target.NewMemory(func(p []byte, _ target.Addr) error { copy(p, code); return nil })
	for _, c := range []struct {
		pc, rejoin target.Addr
		out        bool
	}{{2, 0, false}, {3, 0, false}, {5, start + 2, true}, {8, start + 2, true}, {9, 0, true}} {
		if rejoin, out := For(target.AMD64, mem).OutOfLine(start, start+c.pc); rejoin != c.rejoin || out != c.out {
			t.Errorf("at %d: got %v, %v; want %v, %v", c.pc, rejoin, out, c.rejoin, c.out)
		}
	}
}
