package unwind

import (
	"bytes"
	"encoding/binary"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/target"
)

// The DWARF operations that a recipe can stand for.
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

// Recipe returns what Apply does at pc, and the start of the function.
func (r *Rule) Recipe(arch *target.Arch, pc target.Addr) (Recipe, target.Addr) {
	recipe := Recipe{Kind: Called, Kept: arch.Preserved}
	if r.signal {
		recipe.Kind = Signalled
	}
	if pushed, isPLT := pltPushed(r.row.CFA); isPLT {
		recipe.CFA = Term{Base: arch.SP, Offset: target.WordSize}
		if pc%pltEntrySize >= pushed {
			recipe.CFA.Offset += target.WordSize
		}
	} else if term, addend, ok := termOf(arch, r.row.CFA); ok && term.Base != BaseCFA {
		recipe.CFA, recipe.CFAAddend = term, addend
	} else {
		recipe.Kind = NoRecipe
	}
	if link, tracked := arch.FromDWARF(r.row.ReturnColumn); tracked && arch.HasLR {
		recipe.Recover(arch.PC, Term{Base: link})
	}

	for _, rule := range r.row.Registers {
		reg, tracked := arch.FromDWARF(rule.Reg)
		if r.isReturn(rule) {
			if rule.Rule.Kind == dwarfcfi.Undefined {
				return Recipe{Kind: Outermost}, r.start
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
			recipe.Kept &^= target.SetOf(reg)
		case rule.Rule.Kind == dwarfcfi.SameValue:
			recipe.Kept |= target.SetOf(reg)
		case ok && addend == 0:
			recipe.Recover(reg, term)
		default:
			recipe.Kind = NoRecipe
		}
	}
	return recipe, r.start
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

// CFIStretch returns the recipes of an entry. bias is as for NewRule.
func CFIStretch(arch *target.Arch, entry dwarfcfi.Entry, bias target.Addr) Stretch {
	stretch := Stretch{Start: target.Addr(entry.Start) + bias, End: target.Addr(entry.End) + bias}
	stretch.Rows = func(yield func(target.Addr, *Recipe) bool) {
		const maxPLTSize = 16 << 20
		var recipe Recipe
		next := stretch.Start
		for row, err := range entry.Rows() {
			if err != nil {
				recipe = Recipe{}
				yield(next, &recipe)
				return
			}
			start, end := target.Addr(row.Start)+bias, target.Addr(row.End)+bias
			last := start
			if _, isPLT := pltPushed(row.CFA); isPLT {
				last = min(end-1, start+maxPLTSize)
			}
			for rule, pc := (Rule{row: row, signal: entry.Signal}), start; pc <= last; pc++ {
				if recipe, _ = rule.Recipe(arch, pc); !yield(pc, &recipe) {
					return
				}
			}
			next = end
		}
	}
	return stretch
}
