package machine

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// A trace is what qemu saw as it ran a program one instruction at a time.
type trace struct {
	arch  *target.Arch
	file  *elf.File
	steps []target.Registers
}

func record(t *testing.T, arch *target.Arch, qemu string, compiler ...string) trace {
	program, log := filepath.Join(t.TempDir(), "traced"), filepath.Join(t.TempDir(), "log")
	run(t, compiler[0], append(compiler[1:], "-O2", "-static", "-o", program, "testdata/traced.c")...)
	t.Setenv("QEMU_SINGLESTEP", "1")
	t.Setenv("QEMU_ONE_INSN_PER_TB", "1") // its name since qemu 8.1
	run(t, qemu, "-d", "cpu,nochain", "-D", log, program)
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	symbols, _ := file.Symbols()
	named := map[target.Addr]string{}
	for _, symbol := range symbols {
		if symbol.Name == "main" || symbol.Name == "done" {
			named[target.Addr(symbol.Value)] = symbol.Name
		}
	}
	regsByName := map[string]target.Reg{}
	for reg, name := range arch.Names {
		regsByName[strings.ToUpper(name)], regsByName["X0"+strconv.Itoa(reg)] = target.Reg(reg), target.Reg(reg)
	}
	text, _ := os.ReadFile(log)
	found := trace{arch: arch, file: file}
	var regs target.Registers
	for field := range strings.FieldsSeq(strings.ReplaceAll(string(text), " =", "=")) {
		name, value, _ := strings.Cut(field, "=")
		bits, _ := strconv.ParseUint(value, 16, 64)
		if reg, ok := regsByName[name]; ok {
			regs.Set(reg, target.Addr(bits))
		} else if name == "RFL" || name == "PSTATE" { // the last of a step
			regs.Flags = arch.DecodeFlags(target.Addr(bits))
			pc, _ := regs.Get(arch.PC)
			if named[pc] == "done" {
				return found
			} else if named[pc] == "main" || found.steps != nil {
				found.steps = append(found.steps, regs)
			}
		}
	}
	t.Fatal("the trace does not reach the end of the program")
	return found
}

// readConstant reads the program's code and constants.
func (tr trace) readConstant(p []byte, at target.Addr) error {
	for _, segment := range tr.file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_W == 0 && uint64(at)-segment.Vaddr < segment.Filesz {
			_, err := segment.ReadAt(p, int64(uint64(at)-segment.Vaddr))
			return err
		}
	}
	return io.EOF
}

func (tr trace) get(step int, reg target.Reg) target.Addr {
	value, _ := tr.steps[step].Get(reg)
	return value
}

// simulateCaller runs to a return, or to a tail call through the PLT.
func (tr trace) simulateCaller(mem *target.Memory, regs target.Registers) (CallerState, bool) {
	plt := tr.file.Section(".plt")
	for s := range Simulate(tr.arch, mem, regs, Returns|JumpsThrough) {
		if s.Event == Returns || uint64(s.PC)-plt.Addr < plt.Size {
			return s.Caller(), true
		}
	}
	return CallerState{}, false
}

func unsigned(pc target.Addr) target.Addr { return pc & (1<<48 - 1) }

// TestSimulationMatchesTrace holds each simulated instruction against the real one, and
// the caller that is found at each instruction against the call that was really made.
func TestSimulationMatchesTrace(t *testing.T) {
	t.Run("x86-64", func(t *testing.T) { checkTrace(t, record(t, target.AMD64, "qemu-x86_64", "x86_64-linux-gnu-gcc")) })
	t.Run("arm64", func(t *testing.T) {
		t.Setenv("QEMU_CPU", "max,sve=off,pauth-impdef=on") // the stores of SVE are not modelled
		checkTrace(t, record(t, target.ARM64, "qemu-aarch64", "aarch64-linux-gnu-gcc", "-mbranch-protection=pac-ret"))
	})
}

func checkTrace(t *testing.T, tr trace) {
	arch := tr.arch
	// The stack holds what the simulated instructions have stored, and zeros for what they could not tell.
	stack := make([]byte, 1<<20)
	stackStart := (tr.get(0, arch.SP) + 2*target.PageSize - target.Addr(len(stack))) &^ (target.PageSize - 1)
	withStack := target.NewMemory(func(p []byte, at target.Addr) error {
		if at-stackStart < target.Addr(len(stack)) {
			copy(p, stack[at-stackStart:])
			return nil
		}
		return tr.readConstant(p, at)
	})
	s := SimState{code: For(arch, target.NewMemory(tr.readConstant))}
	var callers []CallerState
	var exact, branches, decided, asked, found int
	for i, after := range tr.steps[1:] {
		s.PC, s.Regs = tr.get(i, arch.PC), tr.steps[i]
		in, stored, next := s.code.Decode(s.PC, nil), len(s.stores), tr.get(i+1, arch.PC)
		if in.Control == isa.Invalid {
			continue
		}
		if len(callers) > 0 && i%11 == 0 {
			withStack.Invalidate()
			asked++
			if got, ok := tr.simulateCaller(withStack, s.Regs); ok {
				if want := callers[len(callers)-1]; unsigned(got.PC) != want.PC || got.SP != want.SP {
					t.Errorf("at %v: the caller has pc %v and sp %v, not %v and %v", s.PC, want.PC, want.SP, got.PC, got.SP)
				}
				found++
			}
		}

		s.describe(&in)
		s.run(&in)
		switch in.Control {
		case isa.Branch:
			taken, known := s.holds(&in)
			if branches++; known {
				decided++
			}
			if s.fork(taken); !known {
				s.PC = next
			}
		case isa.Return:
			s.PC, callers = unsigned(s.Target), callers[:len(callers)-1]
		case isa.Call:
			callers = append(callers, CallerState{PC: in.Next, SP: s.SP()})
			s.Enter()
			fallthrough
		default:
			s.advance(&in)
		}
		if s.PC != next && s.PC != 0 && next != in.PC { // a string instruction repeats
			t.Errorf("%v leads to %v, not %v", in.PC, next, s.PC)
		}
		for reg := range arch.PC {
			got, known := s.Regs.Get(reg)
			if want, _ := after.Get(reg); known && got != want && (!arch.HasLR || reg != arch.LR || unsigned(got) != unsigned(want)) {
				t.Errorf("%v leaves %v in %s, not %v", in.PC, want, arch.Names[reg], got)
			}
		}
		if flags := s.Regs.Flags; flags.Set != after.Flags.Set&flags.Known {
			t.Errorf("%v leaves the flags %+v, not %+v", in.PC, after.Flags, flags)
		}
		if s.Regs.Known() == after.Known() && s.Regs.Flags.Known != 0 {
			exact++
		}
		for _, store := range s.stores[stored:] {
			if offset := store.at - stackStart; offset < target.Addr(len(stack)) {
				copy(stack[offset:], binary.LittleEndian.AppendUint64(nil, uint64(store.bits))[:min(store.size, target.WordSize)])
			}
		}
	}
	t.Logf("%d steps, %d with all registers known; %d of %d branches decided; %d of %d callers found", len(tr.steps), exact, decided, branches, found, asked)
	if exact < len(tr.steps)*4/5 || decided < branches*99/100 || found < asked*95/100 || asked < 500 {
		t.Fail()
	}
}
