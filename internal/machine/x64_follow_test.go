package machine

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestFollowKeepsTrackOfAWord(t *testing.T) {
	const (
		word = 0x1234
		// push rbx; push rax; push rax; mov r8, rsp; sub rsp, 32; xor ecx, ecx
		setUp = "\x53\x50\x50\x49\x89\xe0\x48\x83\xec\x20\x31\xc9"
		// mov rdx, [r8+rcx*8]; mov [rsp+rcx*8], rdx; inc rcx; cmp ecx, eax; jle back
		copyLoop = "\x49\x8b\x14\xc8\x48\x89\x14\xcc\x48\xff\xc1\x39\xc1\x7e\xf1"
	)
	for name, code := range map[string]string{
		"copied in a loop's third lap":         setUp + copyLoop + "\x58\x58\xc3",
		"past a load from an absolute address": "\x53\x48\xa1\x50\x50\x50\x50\x50\x50\x00\x00\xc3",
		"past saved flags":                     "\x53\x9c\x50\x9d\x58\x9c\x58\xc3",
		"past a conditional move to sp":        "\x53\x48\x0f\x45\xe5\xc3",
		"past a branch on a subtraction":       "\x53\x48\x29\xd8\x7c\x01\x50\xc3", // push rbx; sub rax, rbx; jl over a push
	} {
		var regs target.Registers
		regs.Set(target.RIP, aheadBase)
		regs.Set(target.RSP, aheadSP)
		regs.Set(target.RAX, 2)
		regs.Set(target.RCX, 7)
		regs.Set(target.RBX, word)
		var got target.Addr
		for f := range Follow(load(aheadBase, []byte(code)).mem, regs) {
			if f.Event == Returns {
				got, _ = f.Word(f.SP())
				break
			}
		}
		if got != word {
			t.Errorf("%s: returns to %v, want %#x", name, got, word)
		}
	}
}
