package unwind

import (
	"bytes"
	"errors"
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/target"
)

// A Rule is the call frame information for one pc, ready to apply.
type Rule struct {
	Row dwarfcfi.Row
	// Start is the function's first instruction.
	Start  target.Addr
	Signal bool
}

// NewRule runs an entry's program up to pc. bias is what the entry's addresses
// lack to be addresses in the process.
func NewRule(entry dwarfcfi.Entry, pc, bias target.Addr) (Rule, error) {
	row, err := entry.Row(uint64(pc - bias))
	return Rule{row, target.Addr(entry.Start) + bias, entry.Signal}, err
}

// Apply finds the caller of the step's frame. It allocates nothing.
func (r *Rule) Apply(step *Step) error {
	frame, arch, machine := step.Frame, step.Arch, (*cfiMachine)(step)
	frame.Start, frame.Signal = r.Start, r.Signal
	if step.Tracing() {
		step.Notef("call frame information of the function at %v: CFA = %v", r.Start, r.Row.CFA)
	}
	cfa, cfaErr := r.Row.FrameAddress(machine)
	if cfaErr == nil {
		frame.CFA = target.Addr(cfa)
		step.Set(arch.SP, frame.CFA)
	}
	step.Keep(arch.Preserved)
	// Until a rule says otherwise, the return address is where the call put it.
	if arch.HasLR && !slices.ContainsFunc(r.Row.Registers, r.isReturn) {
		ret, err := machine.Register(r.Row.ReturnColumn)
		if err != nil {
			return err
		}
		step.Set(arch.PC, target.Addr(ret))
	}

	for _, rule := range r.Row.Registers {
		isReturn := r.isReturn(rule)
		if isReturn && rule.Rule.Kind == dwarfcfi.Undefined {
			step.Notef("the return address is undefined, which marks the outermost frame")
			return ErrOutermost
		}
		reg, tracked := arch.FromDWARF(rule.Reg)
		if isReturn {
			reg = arch.PC
		} else if !tracked {
			continue
		}
		if cfaErr != nil {
			continue
		}
		value, savedAt, err := rule.Recover(machine, cfa)
		switch {
		case reg == arch.FP && isStale(rule.Rule, frame, reg):
			// The register has been restored, so the value that was kept stands.
		case err != nil && isReturn:
			return err
		case err != nil:
			step.Forget(reg)
		case savedAt != 0:
			step.SetSaved(reg, target.Addr(value), target.Addr(savedAt))
		default:
			step.Set(reg, target.Addr(value))
		}
	}
	return cfaErr
}

func (r *Rule) isReturn(rule dwarfcfi.RegisterRule) bool { return rule.Reg == r.Row.ReturnColumn }

// isStale reports whether a rule finds the saved frame pointer through a frame
// pointer that has left the frame. GCC leaves such a rule in force to the end
// of a function that realigns its stack.
func isStale(rule dwarfcfi.Rule, frame *Frame, fp target.Reg) bool {
	if rule.Kind != dwarfcfi.AtExpression || !bytes.Equal(rule.Expression, []byte{opBreg0 + byte(fp), 0}) {
		return false
	}
	value, known := frame.Regs.Get(fp)
	return known && frame.Interrupted && (value < frame.SP || value >= frame.CFA)
}

const opBreg0 = 0x70 // DWARF's operation that reads a register

// A cfiMachine lets rules see the frame that a step unwinds.
type cfiMachine Step

var errUntracked = errors.New("the unwind rule needs a register that is not tracked")

func (m *cfiMachine) Register(number uint16) (uint64, error) {
	reg, tracked := m.Arch.FromDWARF(number)
	if !tracked {
		if number == dwarfVG && m.vectorLength != 0 {
			return uint64(m.vectorLength), nil
		}
		return 0, errUntracked
	}
	value, err := (*Step)(m).Need(reg)
	return uint64(value), err
}

func (m *cfiMachine) Read(addr uint64, size int) (uint64, error) {
	return m.Mem.Uint(target.Addr(addr), size)
}

// IsComplete reports whether the rule says where the caller is, or that there is none.
func (r *Rule) IsComplete(arch *target.Arch) bool {
	i := slices.IndexFunc(r.Row.Registers, r.isReturn)
	if i >= 0 && r.Row.Registers[i].Rule.Kind == dwarfcfi.Undefined {
		return true
	}
	return r.Row.CFA.Kind != dwarfcfi.Undefined && (i >= 0 || arch.HasLR)
}
