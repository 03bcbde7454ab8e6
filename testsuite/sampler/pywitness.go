package sampler

import (
	"debug/elf"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const evaluationLoop = "_PyEval_EvalFrameDefault"

// loopCode is where a process has the evaluation loop, by the symbols of the unstripped build.
type loopCode struct {
	entry target.Addr
	// parts are the loop's, and stubs are the functions through which 3.15 enters generated code.
	parts, stubs []elf.Symbol
	bias         target.Addr
	// jitCall is a call instruction that enters generated code, once one has been seen.
	jitCall target.Addr
}

func findLoopCode(path string, space *object.Space) (*loopCode, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		symbols, _ = file.DynamicSymbols()
	}
	loop, module := space.Lookup(evaluationLoop)
	if module == nil {
		return nil, fmt.Errorf("%s has no %s", path, evaluationLoop)
	}
	named := func(prefix string) []elf.Symbol {
		return slices.DeleteFunc(slices.Clone(symbols), func(s elf.Symbol) bool { return !strings.HasPrefix(s.Name, prefix) })
	}
	return &loopCode{entry: loop.Addr, parts: named(evaluationLoop), stubs: named("_PyJIT_Entry"), bias: module.Bias}, nil
}

func (c *loopCode) contains(pc target.Addr) bool { return c.isIn(c.parts, pc) }

func (c *loopCode) isIn(symbols []elf.Symbol, pc target.Addr) bool {
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return uint64(pc-c.bias)-s.Value < s.Size })
}

// A pyFrame is a row of workloads/python/witness.c.
type pyFrame struct {
	Addr               target.Addr
	BeganLoop, Started bool
	Line               int
	Function, File     string
	// Depth is how many native frames lie outside the one that runs it.
	Depth int
}

func (f pyFrame) is(other pyFrame) bool {
	return f.Addr == other.Addr && f.Function == other.Function && f.File == other.File
}

// askWitness has the thread list its Python frames, innermost first, and brings it back to
// where it was. There are none if Python's list leads astray.
func (t *tracee) askWitness() (frames []pyFrame, err error) {
	const noFile = ^uint32(0)
	var rows []byte
	pc, sp := t.pc(), t.sp()
	for signal := unix.SIGUSR2; rows == nil || t.pc() != pc || t.sp() != sp; {
		if signal, err = t.resume(unix.PTRACE_SYSCALL, signal); err != nil {
			return nil, err
		}
		if signal != syscallStop {
			continue
		}
		if signal = 0; rows == nil && t.regs.OrigRax == unix.SYS_WRITE && uint32(t.regs.Rdi) == noFile {
			rows = t.bytes(target.Addr(t.regs.Rsi), int(t.regs.Rdx))
		}
	}
	for row := range strings.Lines(string(rows)) {
		const columns = 6
		fields := strings.SplitN(strings.TrimSuffix(row, "\n"), "\t", columns)
		if len(fields) < columns {
			return nil, nil
		}
		addr, _ := strconv.ParseUint(fields[0], 0, 64)
		line, _ := strconv.Atoi(fields[3])
		frames = append(frames, pyFrame{
			Addr: target.Addr(addr), BeganLoop: fields[1] != "0", Started: fields[2] != "0",
			Line: max(line, 0), Function: fields[4], File: fields[5],
		})
	}
	return frames, nil
}
