package dwarfcfi

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
)

const (
	maxRules      = 256
	maxRemembered = 64
	typicalRules  = 8
)

// Call frame instructions (DWARF 5, section 7.24). The first three keep an
// operand in their low six bits.
const (
	cfaAdvanceLoc  = 0x40
	cfaOffset      = 0x80
	cfaRestore     = 0xc0
	cfaOperandMask = 0x3f

	cfaNop              = 0x00
	cfaSetLoc           = 0x01
	cfaAdvanceLoc1      = 0x02
	cfaAdvanceLoc2      = 0x03
	cfaAdvanceLoc4      = 0x04
	cfaOffsetExtended   = 0x05
	cfaRestoreExtended  = 0x06
	cfaUndefined        = 0x07
	cfaSameValue        = 0x08
	cfaRegister         = 0x09
	cfaRememberState    = 0x0a
	cfaRestoreState     = 0x0b
	cfaDefCFA           = 0x0c
	cfaDefCFARegister   = 0x0d
	cfaDefCFAOffset     = 0x0e
	cfaDefCFAExpression = 0x0f
	cfaExpression       = 0x10
	cfaOffsetExtendedSF = 0x11
	cfaDefCFASF         = 0x12
	cfaDefCFAOffsetSF   = 0x13
	cfaValOffset        = 0x14
	cfaValOffsetSF      = 0x15
	cfaValExpression    = 0x16

	cfaMIPSAdvanceLoc8           = 0x1d
	cfaARM64NegateRAStateWithPC  = 0x2c
	cfaARM64NegateRAState        = 0x2d // on SPARC, DW_CFA_GNU_window_save
	cfaGNUArgsSize               = 0x2e
	cfaGNUNegativeOffsetExtended = 0x2f
)

const (
	arm64SP = 31
	// spPlusVectors starts an expression with DW_OP_breg31 0; DW_OP_bregx 46 0.
	spPlusVectors = "\x8f\x00\x92\x2e\x00"
)

// Row returns the rules in force at pc, or [ErrNoEntry] if pc is outside the
// entry. The row is the caller's to keep.
func (e Entry) Row(pc uint64) (Row, error) {
	if !e.covers(pc) || e.cie == nil {
		return Row{}, ErrNoEntry
	}
	p := newProgram(e)
	for p.nextRow() {
		if pc < p.end {
			return p.row(), nil
		}
	}
	return Row{}, p.failure()
}

// Rows yields the entry's rows in order. They are the caller's to keep, none is
// empty, and together they cover the entry exactly. An error ends the sequence.
func (e Entry) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if e.cie == nil {
			return
		}
		p := newProgram(e)
		for p.nextRow() {
			row := p.row()
			row.Registers = slices.Clone(row.Registers)
			if !yield(row, nil) {
				return
			}
		}
		if err := p.failure(); err != nil {
			yield(Row{}, err)
		}
	}
}

// A program runs an entry's instructions, one row at a time.
type program struct {
	state
	entry      Entry
	code       cursor
	start, end uint64  // of the current row; equal until an instruction advances
	initial    ruleSet // as the CIE left them, for DW_CFA_restore
	remembered []state
}

func newProgram(e Entry) program {
	p := program{entry: e, start: e.Start, end: e.Start}
	p.registers = make(ruleSet, 0, typicalRules)
	for p.code = e.cie.instructions; p.code.More(); {
		p.step()
	}
	if p.end != p.start {
		p.code.Fail(errors.New("its CIE advances the location"))
	}
	if p.code.Err() == nil {
		p.code = e.instructions
		p.initial = slices.Clone(p.registers)
	}
	return p
}

// nextRow reports whether there is another row.
func (p *program) nextRow() bool {
	p.start = p.end
	if p.start >= p.entry.End {
		return false
	}
	for p.end == p.start && p.code.More() {
		p.step()
	}
	if p.end == p.start || p.end > p.entry.End {
		p.end = p.entry.End
	}
	return p.code.Err() == nil
}

func (p *program) failure() error {
	if p.code.Err() == nil {
		return nil
	}
	return p.entry.table.damaged(p.entry.offset, p.code.Err())
}

// row returns the current row, which shares the program's registers.
func (p *program) row() Row {
	return Row{
		Start: p.start, End: p.end, CFA: p.cfaRule(), Registers: p.registers,
		ReturnColumn: p.entry.cie.returnColumn, ReturnSigned: p.isReturnSigned(),
	}
}

func (p *program) isARM64() bool { return p.entry.table.section.Machine == elf.EM_AARCH64 }

// isReturnSigned also knows the ABI's other way to give the state: a rule that
// sets RA_SIGN_STATE to a constant.
func (p *program) isReturnSigned() bool {
	if i, found := p.registers.find(arm64SignState); found && p.isARM64() {
		rule := p.registers[i].Rule
		if code := rule.Expression; rule.Kind == ValueExpression && len(code) == 1 && opLit0 <= code[0] && code[0] <= opLit31 {
			return (code[0]-opLit0)&1 != 0
		}
	}
	return p.returnSigned
}

func (p *program) step() {
	c := &p.code
	op, operand := c.U8(), byte(0)
	if op > cfaOperandMask {
		op, operand = op&^cfaOperandMask, op&cfaOperandMask
	}
	factor := p.entry.cie.dataFactor

	switch op {
	case cfaNop:
	case cfaGNUArgsSize: // matters only when resuming at a landing pad
		c.ULEB()

	case cfaAdvanceLoc:
		p.advance(uint64(operand))
	case cfaAdvanceLoc1:
		p.advance(c.Uint(1))
	case cfaAdvanceLoc2:
		p.advance(c.Uint(2))
	case cfaAdvanceLoc4:
		p.advance(c.Uint(4))
	case cfaMIPSAdvanceLoc8:
		p.advance(c.Uint(8))
	case cfaSetLoc:
		p.end = c.pointer(p.entry.cie.addrEncoding, p.entry.table.bases(p.entry.Start))
		if p.end < p.start {
			c.Fail(errors.New("DW_CFA_set_loc goes backwards"))
		}

	case cfaDefCFA:
		p.cfa = Rule{Kind: InRegister, Reg: c.register(), Offset: int64(c.ULEB())}
	case cfaDefCFASF:
		p.cfa = Rule{Kind: InRegister, Reg: c.register(), Offset: c.SLEB() * factor}
	case cfaDefCFARegister:
		p.cfa.Kind, p.cfa.Reg = InRegister, c.register()
	case cfaDefCFAOffset:
		p.cfa.Offset = int64(c.ULEB())
		// gcc ends an SVE frame this way, and means an offset from sp.
		if p.cfa.Kind == ValueExpression && p.isARM64() && bytes.HasPrefix(p.cfa.Expression, []byte(spPlusVectors)) {
			p.cfa.Kind, p.cfa.Reg = InRegister, arm64SP
		}
	case cfaDefCFAOffsetSF:
		p.cfa.Offset = c.SLEB() * factor
	case cfaDefCFAExpression:
		p.cfa.Kind, p.cfa.Expression = ValueExpression, c.Block()

	case cfaUndefined:
		p.set(c.register(), Rule{Kind: Undefined})
	case cfaSameValue:
		p.set(c.register(), Rule{Kind: SameValue})
	case cfaOffset:
		p.set(uint16(operand), Rule{Kind: AtOffset, Offset: int64(c.ULEB()) * factor})
	case cfaOffsetExtended:
		p.set(c.register(), Rule{Kind: AtOffset, Offset: int64(c.ULEB()) * factor})
	case cfaOffsetExtendedSF:
		p.set(c.register(), Rule{Kind: AtOffset, Offset: c.SLEB() * factor})
	case cfaGNUNegativeOffsetExtended:
		p.set(c.register(), Rule{Kind: AtOffset, Offset: -int64(c.ULEB()) * factor})
	case cfaValOffset:
		p.set(c.register(), Rule{Kind: ValueOffset, Offset: int64(c.ULEB()) * factor})
	case cfaValOffsetSF:
		p.set(c.register(), Rule{Kind: ValueOffset, Offset: c.SLEB() * factor})
	case cfaRegister:
		p.set(c.register(), Rule{Kind: InRegister, Reg: c.register()})
	case cfaExpression:
		p.set(c.register(), Rule{Kind: AtExpression, Expression: c.Block()})
	case cfaValExpression:
		p.set(c.register(), Rule{Kind: ValueExpression, Expression: c.Block()})
	case cfaRestore:
		p.restore(uint16(operand))
	case cfaRestoreExtended:
		p.restore(c.register())

	case cfaRememberState:
		p.rememberState()
	case cfaRestoreState:
		p.restoreState()
	case cfaARM64NegateRAState, cfaARM64NegateRAStateWithPC:
		if !p.isARM64() {
			c.Fail(fmt.Errorf("instruction %#02x is unknown on %v", op, p.entry.table.section.Machine))
		}
		p.returnSigned = !p.returnSigned
	default:
		c.Fail(fmt.Errorf("unknown instruction %#02x", op))
	}
}

// advance ends the row. It saturates, since a wrapped address would go back.
func (p *program) advance(delta uint64) {
	overflow, size := bits.Mul64(delta, p.entry.cie.codeFactor)
	end, carry := bits.Add64(p.end, size, 0)
	if overflow|carry != 0 {
		end = math.MaxUint64
	}
	p.end = end
}

func (p *program) set(reg uint16, rule Rule) {
	if p.registers = p.registers.with(reg, rule); len(p.registers) > maxRules {
		p.code.Fail(fmt.Errorf("more than %d registers have rules", maxRules))
	}
}

func (p *program) restore(reg uint16) {
	if i, found := p.initial.find(reg); found {
		p.set(reg, p.initial[i].Rule)
	} else {
		p.registers = p.registers.without(reg)
	}
}

func (p *program) rememberState() {
	if len(p.remembered) == maxRemembered {
		p.code.Fail(fmt.Errorf("more than %d remembered states", maxRemembered))
		return
	}
	p.remembered = append(p.remembered, p.clone())
}

func (p *program) restoreState() {
	last := len(p.remembered) - 1
	if last < 0 {
		p.code.Fail(errors.New("DW_CFA_restore_state with no state remembered"))
		return
	}
	p.state, p.remembered = p.remembered[last], p.remembered[:last]
}
