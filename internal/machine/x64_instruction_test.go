package machine

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestInstructionAt(t *testing.T) {
	const pc = target.PageSize
	for text, c := range map[string]struct {
		code string
		want Instruction
	}{
		"jne .+5":      {"\x75\x03", Instruction{Target: pc + 5, FallsThrough: true}},
		"jmp .":        {"\xeb\xfe", Instruction{Target: pc}},
		"ret":          {"\xc3", Instruction{}},
		"call .+5":     {"\xe8\x00\x00\x00\x00", Instruction{Calls: true, FallsThrough: true}},
		"call r10":     {"\x41\xff\xd2", Instruction{Calls: true, FallsThrough: true}},
		"mov ebp, eax": {"\x8b\xe8", Instruction{FallsThrough: true}},
	} {
		mem := target.NewMemory(func(p []byte, _ target.Addr) error { copy(p, c.code); return nil })
		c.want.PC, c.want.Next = pc, pc+target.Addr(len(c.code))
		if got, ok := InstructionAt(mem, pc); !ok || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, ok, c.want)
		}
	}
}

func TestMayJumpTo(t *testing.T) {
	code := []byte("" +
		"\x75\x05" + // 0: jne 7
		"\xe8\x06\x00\x00\x00" + // 2: call 13
		"\x0f\x84\xf5\xff\xff\xff" + // 7: je 2
		"\xe9\x02\x00\x00\x00" + // 13: jmp 20
		"\xeb\xec" + // 18: jmp 0
		"\xe9") // 20: cut short
	for offset := range code {
		if got, want := MayJumpTo(code, offset), offset == 0 || offset == 2 || offset == 7 || offset == 20; got != want {
			t.Errorf("to %d: got %v", offset, got)
		}
	}
}
