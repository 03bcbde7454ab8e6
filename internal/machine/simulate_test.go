package machine

import (
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

const simPC, simSP = 0x1000, 0x8000

func stopped(arch *target.Arch, values map[target.Reg]target.Addr) (regs target.Registers) {
	regs.Set(arch.PC, simPC)
	regs.Set(arch.SP, simSP)
	for reg, value := range values {
		regs.Set(reg, value)
	}
	return regs
}

func firstReturn(t *testing.T, arch *target.Arch, code string, regs target.Registers) *SimState {
	t.Helper()
	found := First(arch, load(simPC, []byte(code)).mem, regs, Returns)
	if found == nil {
		t.Fatalf("% x does not return", code)
	}
	return found
}

func TestSimulateFindsTheReturn(t *testing.T) {
	const testLowBit, compareWith5, popUnlessTaken = "\xf6\xc3\x01", "\x48\x83\xfb\x05", "\x01\x58\xc3"
	for name, test := range map[string]struct {
		code      string
		rbx, rise target.Addr
	}{
		"a call for which sp is aligned":      {"\x48\x8b\xc4\x48\x83\xe4\xe0\x50\xff\xd3\x5c\xc3", 0, 0},
		"a size kept in a descriptor":         {"\x53\x58\x48\xc1\xe8\x08\x48\x03\xe0\xc3", 0x3041, 0x30},
		"a callee that pops its arguments":    {"\x50\x50\xe8\x01\x00\x00\x00\xc3\xc2\x10\x00", 0, 0},
		"a loop that leaves only by a branch": {"\x7c\x02\xeb\xfc\x58\xc3", 0, 8},
		"a loop of many laps":                 {"\x48\xff\xcb\x75\xfb\x58\xc3", 1 << 40, 8},
		"a bit that is clear":                 {testLowBit + "\x74" + popUnlessTaken, 2, 0},
		"a bit that is set":                   {testLowBit + "\x74" + popUnlessTaken, 3, 8},
		"a pop to memory":                     {"\x53\x8f\x04\x24\xc3", 0, 0},
		"a jump through a register":           {"\xff\xe3\xcc\x58\xc3", simPC + 3, 8},
		"equal":                               {compareWith5 + "\x74" + popUnlessTaken, 5, 0},
		"not equal":                           {compareWith5 + "\x74" + popUnlessTaken, 6, 8},
		"above":                               {compareWith5 + "\x77" + popUnlessTaken, 1 << 63, 0},
		"not greater":                         {compareWith5 + "\x7f" + popUnlessTaken, 1 << 63, 8},
		"flags that a call has changed":       {compareWith5 + "\xff\xd0\x74" + popUnlessTaken, 5, 8},
		"an unknown word":                     {"\x48\x39\xcb\x75" + popUnlessTaken, 5, 8},
		"a signed half word":                  {"\x48\x63\xc3\x48\xf7\xd8\x48\x01\xc4\xc3", 0xffff_fff0, 16},
	} {
		regs := stopped(target.AMD64, map[target.Reg]target.Addr{target.RBX: test.rbx})
		if got := firstReturn(t, target.AMD64, test.code, regs).SP(); got != simSP+test.rise {
			t.Errorf("%s: returns with sp %v, want %v", name, got, simSP+test.rise)
		}
	}
}

func TestSimulateKeepsTrackOfAWord(t *testing.T) {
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
		"past a store of the byte below":       "\x53\x88\x44\x24\xff\xc3",
	} {
		regs := stopped(target.AMD64, map[target.Reg]target.Addr{target.RAX: 2, target.RCX: 7, target.RBX: word})
		if got := firstReturn(t, target.AMD64, code, regs).Caller().PC; got != word {
			t.Errorf("%s: returns to %v, want %#x", name, got, word)
		}
	}
}

func arm64Code(instructions ...uint32) string {
	code, _ := binary.Append(nil, binary.LittleEndian, instructions)
	return string(code)
}

func TestFlagsDecideABranchAtTheStop(t *testing.T) {
	// Each branches, if lower, over an instruction that raises sp by 16.
	for arch, test := range map[*target.Arch]struct {
		code          string
		lower, higher target.Addr
	}{
		target.AMD64: {"\x72\x05\x48\x83\xc4\x10\xc3\xc3", 0x203, 0x202},
		target.ARM64: {arm64Code(0x54000063, 0x910043ff, 0xd65f03c0, 0xd65f03c0), 0, 1 << 29},
	} {
		for flags, want := range map[target.Flags][]target.Addr{
			arch.DecodeFlags(test.lower): {0, 16}, arch.DecodeFlags(test.higher): {16, 0}, {}: {16, 0},
		} {
			regs := stopped(arch, nil)
			regs.Flags = flags
			var rises []target.Addr
			for s := range Simulate(arch, load(simPC, []byte(test.code)).mem, regs, Returns) {
				rises = append(rises, s.SP()-simSP)
			}
			if !slices.Equal(rises, want) {
				t.Errorf("%s with %+v: sp rises by %v, want %v", arch.Name, flags, rises, want)
			}
		}
	}
}

func TestALoopAtTheStopGoesRoundIfTheFlagsAreUnknown(t *testing.T) {
	// pop rax; dec rbx; jnz back; ret
	regs := stopped(target.AMD64, map[target.Reg]target.Addr{target.RIP: simPC + 4, target.RBX: 2})
	if got := firstReturn(t, target.AMD64, "\x58\x48\xff\xcb\x75\xfa\xc3", regs).SP(); got != simSP+16 {
		t.Errorf("returns with sp %v", got)
	}
}

func TestARM64Events(t *testing.T) {
	const lr, fp, record = 0x4444, 0x9000, simSP - 32
	code := arm64Code(
		0xd503233f, // paciasp
		0xa9be7bfd, // stp x29, x30, [sp, #-32]!
		0x910003fd, // mov x29, sp
		0xd63f0200, // blr x16
		0xa8c27bfd, // ldp x29, x30, [sp], #32
		0xd65f0bff, // retaa
	)
	regs := stopped(target.ARM64, map[target.Reg]target.Addr{target.X29: fp, target.X30: lr})
	var got [][2]target.Addr
	for s := range Simulate(target.ARM64, load(simPC, []byte(code)).mem, regs, AllEvents) {
		got = append(got, [2]target.Addr{target.Addr(s.Event), s.Target})
		caller := s.CallerOfRecord(record)
		if s.Event == Returns {
			caller = s.Caller()
		}
		if x29, _ := caller.Regs.Get(target.X29); caller.PC != lr || x29 != fp || s.Event == Returns && caller.SP != simSP {
			t.Errorf("at %v: the caller is %+v", s.PC, caller)
		}
	}
	want := [][2]target.Addr{{target.Addr(SetsFP), record}, {target.Addr(Calls), 0}, {target.Addr(LoadsFP), record}, {target.Addr(Returns), lr}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func checkSimulationEnds(code []byte, fail func(...any)) {
	for _, arch := range target.Arches {
		events := 0
		for range Simulate(arch, load(simPC, code).mem, stopped(arch, map[target.Reg]target.Addr{3: simPC}), AllEvents) {
			if events++; events > 2*maxSimulated {
				fail("the simulation does not end")
			}
		}
	}
}

func TestSimulateEndsOnAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkSimulationEnds(rapid.SliceOf(rapid.Byte()).Draw(t, "code"), t.Fatal) })
}

func FuzzSimulate(f *testing.F) {
	f.Add([]byte("\x74\xfe\x50\xeb\xfb"))
	f.Add([]byte(arm64Code(0xa9be7bfd, 0xf1000463, 0x54ffffc1, 0xd65f03c0)))
	f.Fuzz(func(t *testing.T, code []byte) { checkSimulationEnds(code, t.Fatal) })
}
