package guess_test

import (
	"debug/elf"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/guess/guesstest"
	"github.com/jitbt/jitbt/testsuite/skip"
)

const (
	cfa = guesstest.CFA
	// outer is the frame pointer of a frame further up, and so has a return address above it.
	outer = cfa + 256
)

type (
	registers = map[target.Reg]target.Addr
	words     = map[target.Addr]target.Addr
)

// A shape is a frame whose code stands at the label "here", or at "stop" if it is interrupted.
// Any word of its stack that is not given is a stale return address.
type shape struct {
	code string
	// size is from sp to the CFA.
	size  target.Addr
	regs  registers
	words words
	// direct means that the true call and the stale ones lead to the label "entry".
	direct bool
	// stops is a part of the reason, if the caller cannot be proved.
	stops string
	// caller has registers that the caller must get, with zero for one that must be unknown.
	caller registers
}

const unproven = "prove neither"

func skipOrFail(t *testing.T, err error) {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
		skip.Missing(t, err)
	}
	t.Fatal(err)
}

// assemble returns the code and the addresses of its labels.
func assemble(t *testing.T, arch *target.Arch, text string) ([]byte, map[string]target.Addr) {
	assembler := "aarch64-linux-gnu-as"
	if arch == target.AMD64 {
		assembler, text = "x86_64-linux-gnu-as", ".intel_syntax noprefix\n"+text
	}
	path := filepath.Join(t.TempDir(), "code.o")
	cmd := exec.Command(assembler, "-o", path)
	cmd.Stdin, cmd.Stderr = strings.NewReader(text+"\n"), t.Output()
	if err := cmd.Run(); err != nil {
		skipOrFail(t, err)
	}
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code, _ := file.Section(".text").Data()
	symbols, _ := file.Symbols()
	labels := map[string]target.Addr{}
	for _, symbol := range symbols {
		labels[symbol.Name] = guesstest.CodeBase + target.Addr(symbol.Value)
	}
	return code, labels
}

func (s shape) check(t *testing.T, arch *target.Arch) {
	code, labels := assemble(t, arch, s.code)
	process := guesstest.NewProcess(arch, code)
	if !arch.HasLR {
		process.Words[cfa-8] = guesstest.True
	}
	for addr, word := range s.words {
		process.Words[addr] = word
	}
	if s.direct {
		process.Callee = labels["entry"]
	}
	var regs target.Registers
	regs.Set(arch.PC, labels["here"]+labels["stop"])
	regs.Set(arch.SP, cfa-s.size)
	regs.Set(arch.FP, outer)
	for reg, value := range s.regs {
		regs.Set(reg, value)
	}
	walk := process.Walk(regs, labels["stop"] != 0)
	walk.Next()
	caller := walk.Caller()
	switch {
	case caller != nil && (s.stops != "" || caller.PC != guesstest.True || caller.SP != cfa):
		t.Fatalf("the caller is %v with sp %v; the true one is %v with %v", caller.PC, caller.SP, guesstest.True, cfa)
	case caller == nil && (s.stops == "" || !strings.Contains(walk.Err().Error(), s.stops)):
		t.Fatalf("stopped: %v", walk.Err())
	}
	for reg, want := range s.caller {
		if got, _ := caller.Regs.Get(reg); got != want {
			t.Errorf("the caller's %s is %v, want %v", arch.Names[reg], got, want)
		}
	}
}

func checkShapes(t *testing.T, arch *target.Arch, shapes map[string]shape) {
	for name, s := range shapes {
		t.Run(name, func(t *testing.T) { s.check(t, arch) })
	}
}

func TestX64Proved(t *testing.T) {
	const rbx, rbp = target.RBX, target.RBP
	checkShapes(t, target.AMD64, map[string]shape{
		"a trap with no frame": {code: "mov eax, 1; int3; stop: ret", size: 8},
		"fixed size": {
			code: "push rbx; sub rsp, 512; call rdi; here: add rsp, 512; pop rbx; ret", size: 528,
			words: words{cfa - 16: 7}, caller: registers{rbx: 7, rbp: outer},
		},
		"size in a register": {
			code: "push rbx; mov rbx, rsi; sub rsp, rsi; call rdi; here: add rsp, rbx; pop rbx; ret", size: 272,
			regs: registers{rbx: 256},
		},
		"size that is worked out": {
			code: "push rbx; imul eax, esi, 16; sub rsp, rax; mov rbx, rax; call rdi; here: add rsp, rbx; pop rbx; ret", size: 272,
			regs: registers{rbx: 256},
		},
		"sp in a register": {
			code: "push rbx; mov rbx, rsp; sub rsp, rsi; and rsp, -32; call rdi; here: mov rsp, rbx; pop rbx; ret", size: 320,
			regs: registers{rbx: cfa - 16},
		},
		"sp on the stack": {
			code: "mov rax, rsp; and rsp, -16; push rax; push rax; call rdi; here: pop rsp; ret", size: 32,
			words: words{cfa - 32: cfa - 8},
		},
		"size on the stack": {
			code: "1: push [rsi]; dec ecx; jnz 1b; push rdx; call rdi; here: pop rax; shr rax, 8; add rsp, rax; ret", size: 64,
			words: words{cfa - 64: 48<<8 | 3},
		},
		"frame pointer": {
			code: "push rbp; mov rbp, rsp; sub rsp, rsi; call rdi; here: leave; ret", size: 272,
			regs: registers{rbp: cfa - 16}, words: words{cfa - 16: outer}, caller: registers{rbp: outer},
		},
		"frame pointer and no return": {
			code: "push rbp; mov rbp, rsp; sub rsp, rsi; call rdi; here: ud2", size: 272, regs: registers{rbp: cfa - 16},
		},
		"frame pointer, before the next function": {
			code: "push rbp; mov rbp, rsp; sub rsp, 32; call rdi; here: push rbx; pop rbx; ret", size: 48, regs: registers{rbp: cfa - 16},
		},
		"direct call and no return": {code: "entry: push rax; sub rsp, 512; call rdi; here: jmp .", size: 528, direct: true},
		"direct call to a loop":     {code: "entry: nop; stop: jmp .", size: 8, direct: true},
		"saved below sp": {
			code: "mov [rsp-8], rbp; sub rsp, 24; xor ebp, ebp; call rdi; here: mov rbp, [rsp+16]; add rsp, 24; ret", size: 32,
			words: words{cfa - 16: 7}, caller: registers{rbp: 7},
		},
		"pushed arguments": {code: "sub rsp, 24; push rax; push rdx; call rdi; here: add rsp, 16; add rsp, 24; ret", size: 48},
		"callee pops":      {code: "sub rsp, 24; push rax; push rdx; call 1f; here: add rsp, 24; ret; 1: ret 16", size: 48},
		"jump table":       {code: "sub rsp, 40; jmp rax; 1: ud2; call rdi; here: add rsp, 40; ret", size: 48},
		"switch in a loop": {code: "entry: sub rsp, 40; 1: jmp rax; ud2; call rdi; here: jmp 1b", size: 48, direct: true},
		"jump table, before another": {
			code: "sub rsp, 40; jz 1f; jmp rax; call rdi; here: add rsp, 40; ret; 1: call rdx; sub rsp, 64; jmp rax", size: 48,
		},
		"return by a jump": {code: "sub rsp, 40; call rdi; here: add rsp, 40; pop rcx; jmp rcx", size: 48},
		"past a call that never returns": {
			code: "sub rsp, 40; call rdi; here: jz 1f; call rsi; call rsi; add rsp, 40; ret; 1: call rdx; ret", size: 48,
		},
		"in a prologue": {
			code: "push rbp; mov rbp, rsp; stop: push rbx; mov ebx, 1; lea rsp, [rbp-8]; pop rbx; pop rbp; ret", size: 16,
			regs: registers{rbp: cfa - 16, rbx: 7}, caller: registers{rbx: 0},
		},
		"at the first instruction": {code: "stop: sub rsp, 24; call rdi; add rsp, 24; ret", size: 8},
		"in an epilogue":           {code: "stop: pop rbx; ret", size: 16},
		"after a breakpoint":       {code: "sub rsp, 24; int3; stop: add rsp, 24; ret", size: 32},
		"before a tail call":       {code: "stop: jmp rax; 1: ret", size: 8, regs: registers{target.RAX: guesstest.CodeBase + 2}},
		"register with a new value": {
			code: "stop: mov bh, 1; ret", size: 8, regs: registers{rbx: 7}, caller: registers{rbx: 0, rbp: outer},
		},
	})
}

// Each of these has a stale return address just where a careless reading would look.
func TestX64Unproved(t *testing.T) {
	shapes := map[string]shape{
		"size in a lost register":        {code: "push rbx; mov rbx, rsi; sub rsp, rsi; call rdi; here: add rsp, rbx; pop rbx; ret", size: 272},
		"size never shown":               {code: "entry: sub rsp, rsi; call rdi; here: jmp .", size: 272, direct: true},
		"unknown start":                  {code: "sub rsp, rsi; jmp rax; sub rsp, 8; call rdi; here: jmp .", size: 272},
		"size on one path only":          {code: "entry: push rbx; jz 1f; sub rsp, 256; 1: call rdi; here: ud2", size: 272, direct: true},
		"pushes in a loop":               {code: "entry: push rbx; 1: push rax; dec ecx; jnz 1b; call rdi; here: ud2", size: 272, direct: true},
		"next function":                  {code: "sub rsp, 264; call rdi; here: sub rsp, 8; add rsp, 8; ret", size: 272},
		"next block":                     {code: "push rbx; jz here; sub rsp, rsi; call rdi; here: pop rbx; ret", size: 272},
		"next block, which reads a size": {code: "push rdx; jz here; sub rsp, rsi; call rdi; here: pop rax; add rsp, rax; ret", size: 272, words: words{cfa - 272: 16}},
		"next block, with pushed arguments": {
			code: "sub rsp, 24; jz here; push rax; push rdx; call rdi; here: add rsp, 24; ret", size: 48,
		},
		"arguments that look like a frame": {
			code: "sub rsp, 264; call rsi; .fill 80, 1, 0x90; stop: push rax; call rdi; pop rax; call rdx; ret", size: 272,
		},
		"next function after a trap": {code: "sub rsp, 264; nop; int3; stop: ret", size: 272},
		"outer frame pointer":        {code: "push rbp; mov rbp, rsp; call rdx; sub rsp, rsi; call rdi; here: ud2", size: 272},
		"frame pointer within a frame": {
			code: "sub rsp, rsi; push rbp; mov rbp, rsp; call rdi; here: ud2", size: 272, regs: registers{target.RBP: cfa - 272},
		},
		"frame pointer that aligns a call": {
			code: "push rbp; mov rbp, rsp; and rsp, -16; call rdi; here: leave; jmp rax", size: 272, regs: registers{target.RBP: cfa - 272},
		},
		"jump that may be no tail call":   {code: "push rbx; call rdi; here: pop rbx; jmp rax", size: 272},
		"after another function's switch": {code: "entry: sub rsp, 40; jmp rax; call rdi; here: jmp rdx", size: 272, direct: true},
		"frame pointer that is lost":      {code: "push rbp; mov rbp, rsp; sub rsp, 32; call rdi; here: leave; ret", size: 48},
		"landing pad after a tail call":   {code: "entry: push rbx; call rdi; pop rbx; jmp rax; call rsi; here: ret", size: 16, direct: true},
		"after functions that never return": {
			code: "push rax; call rdx; push rax; call rdx; call rdi; here: call rdx; pop rbx; pop rbp; ret", size: 272,
		},
		"branch that is never taken": {
			code: "sub rsp, 264; stop: jz 1f; call rdi; add rsp, 264; ret; 1: ret", size: 272, stops: "different sizes",
		},
		"another function's cold part": {
			code: "push rax; call rdx; call rdi; here: jmp 1f; .fill 8192, 1, 0xcc; 1: pop rcx; ret", size: 272,
		},
		"pops in a loop":       {code: "stop: pop rax; dec ecx; jnz stop; ret", size: 272},
		"returns of two sizes": {code: "stop: jz 1f; add rsp, 264; ret; 1: ret", size: 272, stops: "different sizes"},
		"smashed": {
			code: "sub rsp, 8; call rdi; here: add rsp, 8; ret", size: 16, words: words{cfa - 8: 0x41414141}, stops: "follows no call",
		},
	}
	for name, s := range shapes {
		if s.stops == "" {
			s.stops = unproven
		}
		t.Run(name, func(t *testing.T) { s.check(t, target.AMD64) })
	}
}

func TestARM64(t *testing.T) {
	const x1, x19, fp, lr = target.X0 + 1, target.X19, target.X29, target.X30
	const record = "stp fp, lr, [sp, -16]!; mov fp, sp;"
	top := words{cfa - 16: outer, cfa - 8: guesstest.True}
	checkShapes(t, target.ARM64, map[string]shape{
		"record at the bottom": {
			code: "stp fp, lr, [sp, -64]!; mov fp, sp; blr x1; here: ldp fp, lr, [sp], 64; ret", size: 64,
			regs: registers{fp: cfa - 64}, words: words{cfa - 64: outer, cfa - 56: guesstest.True}, caller: registers{fp: outer},
		},
		"no record": {
			code: "sub sp, sp, 32; str lr, [sp, 24]; blr x1; here: ldr lr, [sp, 24]; add sp, sp, 32; ret", size: 32, words: top,
		},
		"size in a register": {
			code: "stp x19, lr, [sp, -16]!; mov x19, x2; sub sp, sp, x2; blr x1; here: add sp, sp, x19; ldp x19, lr, [sp], 16; ret",
			size: 272, regs: registers{x19: 256}, words: top, caller: registers{x19: outer},
		},
		"large frame": {
			code: "str lr, [sp, -16]!; mov x9, 0x10; movk x9, 1, lsl 16; sub sp, sp, x9; blr x1;" +
				"here: mov x9, 0x10; movk x9, 1, lsl 16; add sp, sp, x9; ldr lr, [sp], 16; ret",
			size: 0x10020, words: words{cfa - 16: guesstest.True},
		},
		"frame pointer and no return": {code: record + "sub sp, sp, x2; blr x1; here: brk 0", size: 272, regs: registers{fp: cfa - 16}, words: top},
		"leaf":                        {code: "stop: add sp, sp, 16; ret", size: 16, regs: registers{lr: guesstest.True}},
		"leaf that never returns": {
			code: "sub sp, sp, 16; stop: b .", size: 16, regs: registers{lr: guesstest.True, x1: guesstest.CodeBase},
		},

		"leaf with an unknown start": {code: "sub sp, sp, 16; stop: b .", size: 272, regs: registers{lr: guesstest.True}, stops: unproven},
		"size never shown": {
			code: "entry: str lr, [sp, -16]!; sub sp, sp, x2; blr x1; here: b .", size: 272, direct: true, words: top, stops: unproven,
		},
		"size on one path only": {
			code: "entry: str lr, [sp, -16]!; cbz x0, 1f; sub sp, sp, 256; 1: blr x1; here: b .", size: 272, direct: true, stops: unproven,
		},
		"next block": {
			code: "str lr, [sp, -16]!; cbz x0, here; sub sp, sp, x2; blr x1; here: ldr lr, [sp], 16; ret", size: 272, stops: unproven,
		},
		"next function":       {code: "sub sp, sp, 256; blr x1; here: ret", size: 256, stops: unproven},
		"outer frame pointer": {code: record + "blr x2; sub sp, sp, x3; blr x1; here: brk 0", size: 272, stops: unproven},
		"leaf after its caller": {
			code: record + "blr x1; stop: b .", regs: registers{fp: cfa, lr: guesstest.CodeBase + 12}, stops: unproven,
		},
	})
}

// A C library has compiled and hand-written code of every kind, and says what its frames are.
func TestAgreesWithLibc(t *testing.T) {
	for _, path := range []string{"/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/aarch64-linux-gnu/lib/libc.so.6"} {
		t.Run(path, func(t *testing.T) {
			score, err := guesstest.ScoreLibrary(path, 200)
			if err != nil {
				skipOrFail(t, err)
			}
			if len(score.Wrong) > 0 || score.Proved < 5*score.Stopped || score.Proved < 100 {
				t.Errorf("%+v", score)
			}
		})
	}
}
