package x64

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestExitAt(t *testing.T) {
	// leave; mov byte [rax], 0; pop r13; mov rsp, rbx; je over a jump; jmp over a nop; nop; jmp r13; nop
	const code = "\xc9\xc6\x00\x00\x41\x5d\x48\x8b\xe3\x74\x02\xeb\x01\x90\x41\xff\xe5\x90"
	mem := load(code).Mem
	for offset, want := range map[target.Addr]struct{ ok, popped, moved bool }{
		0: {}, 1: {ok: true}, 4: {ok: true}, 6: {ok: true, popped: true}, 9: {true, true, true}, 14: {true, true, true}, 17: {},
	} {
		got, ok := ExitAt(mem, codeBase+offset)
		if ok != want.ok || ok && got != (Exit{Return: target.R13, SP: target.RBX, Popped: want.popped, Moved: want.moved}) {
			t.Errorf("at byte %d: got %+v, %v; want %+v", offset, got, ok, want)
		}
	}
}
