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
		"jne .+5":        {"\x75\x03", Instruction{Target: pc + 5, FallsThrough: true}},
		"jmp .":          {"\xeb\xfe", Instruction{Target: pc}},
		"jmp rax":        {"\xff\xe0", Instruction{JumpsThrough: true}},
		"mov rsp, [rsp]": {"\x48\x8b\x24\x24", Instruction{LoadsSP: true, FallsThrough: true}},
		"mov rsp, [rbx]": {"\x48\x8b\x23", Instruction{FallsThrough: true}},
		"ret":            {"\xc3", Instruction{}},
		"call .+5":       {"\xe8\x00\x00\x00\x00", Instruction{Calls: true, FallsThrough: true}},
		"call r10":       {"\x41\xff\xd2", Instruction{Calls: true, FallsThrough: true}},
		"mov ebp, eax":   {"\x8b\xe8", Instruction{FallsThrough: true}},
	} {
		mem := target.NewMemory(func(p []byte, _ target.Addr) error { copy(p, c.code); return nil })
		c.want.PC, c.want.Next = pc, pc+target.Addr(len(c.code))
		if got, ok := InstructionAt(mem, pc); !ok || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", text, got, ok, c.want)
		}
	}
}
