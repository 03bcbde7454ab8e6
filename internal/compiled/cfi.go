package compiled

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The DWARF operations that a rule can stand for.
const (
	opDeref      = 0x06
	opPlusUconst = 0x23
	opLit0       = 0x30
	opBreg0      = 0x70
)

// Linkers give a whole x86-64 PLT one CFA: rsp + 8 + ((rip & 15 >= N) << 3).
// N, which lies between these two parts, is where an entry has pushed a word.
var pltBefore, pltAfter = []byte{0x77, 8, 0x80, 0, 0x3f, 0x1a}, []byte{0x2a, 0x33, 0x24, 0x22}

const pltEntrySize = 16

// pltPushed returns N if rule is a PLT's.
func pltPushed(rule dwarfcfi.Rule) (target.Addr, bool) {
	rest, ok := bytes.CutPrefix(rule.Expression, pltBefore)
	if !ok || len(rest) == 0 || !bytes.Equal(rest[1:], pltAfter) {
		return 0, false
	}
	return target.Addr(rest[0] - opLit0), true
}

// FromCFI returns what call frame information does at pc.
func FromCFI(arch *target.Arch, r *unwind.Rule, pc target.Addr) Rule {
	result := Rule{Kind: Called, Kept: arch.Preserved}
	if r.Signal {
		result.Kind = Signalled
	}
	if pushed, isPLT := pltPushed(r.Row.CFA); isPLT {
		result.CFA = Term{Base: arch.SP, Offset: target.WordSize}
		if pc%pltEntrySize >= pushed {
			result.CFA.Offset += target.WordSize
		}
	} else if term, addend, ok := termOf(arch, r.Row.CFA); ok && term.Base != BaseCFA {
		result.CFA, result.CFAAddend = term, addend
	} else {
		result.Kind = NoRule
	}
	if link, tracked := arch.FromDWARF(r.Row.ReturnColumn); tracked && arch.HasLR {
		result.Recover(arch.PC, Term{Base: link})
	}

	for _, rule := range r.Row.Registers {
		reg, tracked := arch.FromDWARF(rule.Reg)
		if rule.Reg == r.Row.ReturnColumn {
			if rule.Rule.Kind == dwarfcfi.Undefined {
				return Rule{Kind: Outermost}
			}
			if rule.Rule.Kind == dwarfcfi.SameValue && arch.HasLR {
				continue
			}
			reg = arch.PC
		} else if !tracked {
			continue
		}
		switch term, addend, ok := termOf(arch, rule.Rule); {
		case rule.Rule.Kind == dwarfcfi.Undefined:
			result.Kept &^= target.SetOf(reg)
		case rule.Rule.Kind == dwarfcfi.SameValue:
			result.Kept |= target.SetOf(reg)
		case ok && addend == 0:
			result.Recover(reg, term)
		default:
			result.Kind = NoRule
		}
	}
	return result
}

// termOf expresses a rule as a term and a number to add to it.
func termOf(arch *target.Arch, rule dwarfcfi.Rule) (term Term, addend int32, ok bool) {
	base, offset, load := BaseCFA, rule.Offset, rule.Kind == dwarfcfi.AtOffset || rule.Kind == dwarfcfi.AtExpression
	switch code := rule.Expression; rule.Kind {
	case dwarfcfi.AtOffset, dwarfcfi.ValueOffset:
		ok = true
	case dwarfcfi.InRegister:
		base, ok = arch.FromDWARF(rule.Reg)
	case dwarfcfi.AtExpression, dwarfcfi.ValueExpression:
		if len(code) == 0 || code[0] < opBreg0 {
			return Term{}, 0, false
		}
		base, ok = arch.FromDWARF(uint16(code[0] - opBreg0))
		bits, size := binary.Uvarint(code[1:])
		if size <= 0 || size > binary.MaxVarintLen32 {
			return Term{}, 0, false
		}
		unused := 64 - 7*size
		offset, code = int64(bits)<<unused>>unused, code[1+size:]
		if !load && len(code) > 0 && code[0] == opDeref {
			load, code = true, code[1:]
			if len(code) > 1 && code[0] == opPlusUconst {
				if number, size := binary.Uvarint(code[1:]); size > 0 && size < binary.MaxVarintLen32 {
					addend, code = int32(number), code[1+size:]
				}
			}
		}
		ok = ok && len(code) == 0
	}
	return Term{int32(offset), base, load}, addend, ok && offset == int64(int32(offset))
}

// CFIRange returns the rules of an entry. bias is as for unwind.NewRule.
func CFIRange(arch *target.Arch, entry dwarfcfi.Entry, bias target.Addr) CodeRange {
	piece := CodeRange{Start: target.Addr(entry.Start) + bias, End: target.Addr(entry.End) + bias}
	piece.Rows = func(yield func(target.Addr, *Rule) bool) {
		const maxPLTSize = 16 << 20
		var result Rule
		next := piece.Start
		for row, err := range entry.Rows() {
			if err != nil {
				result = Rule{}
				yield(next, &result)
				return
			}
			start, end := target.Addr(row.Start)+bias, target.Addr(row.End)+bias
			last := start
			if _, isPLT := pltPushed(row.CFA); isPLT {
				last = min(end-1, start+maxPLTSize)
			}
			for rule, pc := (unwind.Rule{Row: row, Signal: entry.Signal}), start; pc <= last; pc++ {
				if result = FromCFI(arch, &rule, pc); !yield(pc, &result) {
					return
				}
			}
			next = end
		}
	}
	return piece
}
