package machine

import (
	"debug/elf"
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// load puts code at an address, padded with breakpoints to whole pages.
func load(base target.Addr, code []byte) Code {
	return For(target.AMD64, target.NewMemory(func(p []byte, addr target.Addr) error {
		if addr < base&^(target.PageSize-1) || addr >= base+target.Addr(len(code)) {
			return errors.New("not mapped")
		}
		for i := range p {
			p[i] = 0xcc
			if at := addr + target.Addr(i) - base; at < target.Addr(len(code)) {
				p[i] = code[at]
			}
		}
		return nil
	}))
}

func TestCallBefore(t *testing.T) {
	const base = 0x1000
	for code, want := range map[string]struct {
		callee target.Addr
		ok     bool
	}{
		"\xe8\x10\x00\x00\x00":             {base + 0x15, true},
		"\x41\xff\xd3":                     {0, true}, // call r11
		"\xff\x54\x24\x08":                 {0, true}, // call [rsp+8]
		"\xff\x15\x01\x02\x03\x04":         {0, true}, // call [rip+...]
		"\x41\xff\x94\xc4\x01\x02\x03\x04": {0, true}, // call [r12+rax*8+...]
		"\xe9\x10\x00\x00\x00":             {},        // jmp
		"\xff\xe0":                         {},        // jmp rax
		"\xff\xd0\x90":                     {},        // call rax; nop
	} {
		callee, ok := load(base, []byte(code)).CallBefore(base + target.Addr(len(code)))
		if callee != want.callee || ok != want.ok {
			t.Errorf("% x: got %v, %v, want %v", code, callee, ok, want)
		}
	}
}

func run(t *testing.T, name string, args ...string) string {
	out, err := exec.Command(name, args...).Output()
	if errors.Is(err, exec.ErrNotFound) {
		skip.Missing(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

var listed = regexp.MustCompile(`^ +([0-9a-f]+):\t([0-9a-f ]+)\t(.*)`)

// The C library has compiled and hand-written code of every kind. objdump knows
// its instructions, and its call frame information knows its frames.
func TestAgreesWithLibc(t *testing.T) {
	path := strings.TrimSpace(run(t, "gcc", "-print-file-name=libc.so.6"))
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if file.Machine != elf.EM_X86_64 {
		skip.Unable(t, "the C library is for another architecture")
	}
	text, frames := file.Section(".text"), file.Section(".eh_frame")
	code, _ := text.Data()
	data, _ := frames.Data()
	x := load(target.Addr(text.Addr), code)
	table := dwarfcfi.NewTable(dwarfcfi.Section{Format: dwarfcfi.EHFrame, Data: data, Addr: frames.Addr, Machine: file.Machine})

	var calls, right, wrong int
	for line := range strings.Lines(run(t, "objdump", "-d", "-j.text", "--insn-width=15", path)) {
		m := listed.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		pc, _ := strconv.ParseUint(m[1], 16, 64)
		in := x.Decode(target.Addr(pc), nil)
		const wait = "9b" // objdump joins it to the next instruction
		if size := int(in.Next - in.PC); in.Control != isa.Invalid && size != len(strings.Fields(m[2])) && !strings.HasPrefix(m[2], wait) {
			t.Errorf("size %d for %s", size, line)
		}
		entry, err := table.Find(pc)
		if in.Control != isa.Call || err != nil {
			continue
		}
		calls++
		row, _ := entry.Row(pc)
		layout, ok := x.Layout(in.Next, false, 0, 0)
		switch {
		case !ok || uint16(layout.Base) != row.CFA.Reg:
		case layout.Offset == row.CFA.Offset:
			right++
		default:
			wrong++
			t.Logf("%+v, not %v, at %s", layout, row.CFA, line)
		}
	}
	t.Logf("%d calls: %d right, %d wrong", calls, right, wrong)
	if wrong > 0 || right < calls*3/4 {
		t.Errorf("of %d calls, %d have the right frame and %d a wrong one", calls, right, wrong)
	}
}

// checkAnyCode asks every question, and requires that a layout has a return address.
func checkAnyCode(t interface{ Errorf(string, ...any) }, code []byte, offset uint8) {
	const base = 0x1000
	pc, end := base+target.Addr(offset), base+target.Addr(len(code))
	for _, arch := range target.Arches {
		c := For(arch, load(base, code).mem)
		c.CallBefore(pc)
		c.SignalContext(pc)
		c.InClone(pc)
		c.FramePointers(pc, offset%2 == 0, base, end)
		c.InStartup(base, pc)
		for _, start := range []target.Addr{0, base} {
			layout, ok := c.Layout(pc, offset%2 == 0, start, start+target.Addr(len(code)))
			if _, saved := layout.SlotOf(arch.PC); ok && saved == (layout.ReturnIn != 0) {
				t.Errorf("%s: % x at %d: %+v", arch.Name, code, offset, layout)
			}
		}
	}
}

func TestAnyCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkAnyCode(t, rapid.SliceOf(rapid.Byte()).Draw(t, "code"), rapid.Uint8Range(0, 16).Draw(t, "offset"))
	})
}

func FuzzCode(f *testing.F) {
	f.Add([]byte("\x55\x48\x89\xe5\x53\xff\xd0\x5b\xc9\xc3"), uint8(7))
	f.Fuzz(func(t *testing.T, code []byte, offset uint8) { checkAnyCode(t, code, offset) })
}
