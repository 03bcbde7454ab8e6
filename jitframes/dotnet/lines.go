package dotnet

import (
	"errors"
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/clr"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/unwindcode"
)

var (
	errPrologue, errEpilogue = errors.New("in the prologue"), errors.New("in the epilogue")
	// anywhere still gives the line of a method that is written on one.
	anywhere = []assembly.Stretch{{Last: math.MaxInt}}
)

// addPlace gives a call its file and line, if its assembly has a PDB.
func (a *activation) addPlace(call *unwind.Call, method *clr.Method, pc addr) {
	pdb, err := method.Module.PDB()
	if pdb == nil {
		call.DoubtIf(unwind.File|unwind.Line, err)
		return
	}
	code, why := a.statements(method, pc)
	place, err := pdb.Place(method.Row, code[0])
	for _, stretch := range code[1:] {
		if other, _ := pdb.Place(method.Row, stretch); other != place {
			place.Line = 0
		}
	}
	if call.File, call.Line = place.File, place.Line; err != nil {
		call.Doubt(unwind.File|unwind.Line, err)
	} else if place.File != "" && place.Line == 0 {
		call.Doubt(unwind.Line, why)
	}
}

// statements returns the IL that the instruction at pc may come from. If that is anywhere, it may say why.
func (a *activation) statements(method *clr.Method, pc addr) (code []assembly.Stretch, why error) {
	bounds, err := a.r.clr().Bounds(&a.code, method)
	in := a.code.Mem.Reader()
	prologue := unwindcode.PrologueSize(in.Bytes(a.code.UnwindCodes, unwindcode.HeaderSize))
	var leading []int
	in.Fail(err)
	if in.Fail(a.code.Mem.TrackReadFaults(func() { leading = a.leadingBounds(bounds, pc) })); in.Err() != nil {
		return anywhere, in.Err()
	}
	switch {
	case pc < a.code.Start+addr(prologue):
		return anywhere, errPrologue
	case slices.Equal(leading, []int{clr.Epilogue}):
		return anywhere, errEpilogue
	}
	for _, offset := range leading {
		switch offset {
		case clr.Epilogue: // it leads nowhere, though its tail call reads like a switch
		case clr.Prologue:
			// Optimised code may lack the bounds of the first statements.
			first := math.MaxInt
			for _, bound := range bounds {
				if bound.IL >= 0 {
					first = min(first, bound.IL)
				}
			}
			if first == 0 || method.Handler != "" {
				return anywhere, nil
			}
			code = append(code, assembly.Stretch{Last: first - 1})
		default:
			code = append(code, assembly.Stretch{First: offset, Last: offset})
		}
	}
	if code == nil {
		return anywhere, nil
	}
	return code, nil
}

// leadingBounds returns the IL offsets of the bounds that the instruction at pc falls under.
//
// That is usually the last before it. But the JIT moves a statement's rare branches away, and gives them no bounds, or
// bounds without an offset. Such code belongs to the statements that lead to it, and not to the one that it lies after.
func (a *activation) leadingBounds(bounds []clr.Bound, pc addr) (offsets []int) {
	nearest, starts, byStart := clr.Bound{}, []addr(nil), map[addr]int{}
	for _, bound := range bounds {
		if a.code.Contains(bound.PC) {
			starts, byStart[bound.PC] = append(starts, bound.PC), bound.IL
			if bound.PC <= pc {
				nearest = bound
			}
		}
	}
	if nearest.PC == 0 {
		return nil
	}
	code := machine.For(a.r.space.Arch, a.code.Mem)
	if _, isMoved := code.OutOfLine(nearest.PC, pc); !isMoved && nearest.IL != clr.Unmapped {
		return []int{nearest.IL}
	}
	flow := code.ReadFlow(a.code.Start, a.code.End, starts)
	if flow == nil {
		return nil
	}
	leading := flow.LastMarks(pc, func(at addr) bool { offset, ok := byStart[at]; return ok && offset != clr.Unmapped })
	if slices.Contains(leading, nearest.PC) && nearest.IL != clr.Epilogue {
		return []int{nearest.IL}
	}
	for _, start := range leading {
		offsets = append(offsets, byStart[start])
	}
	return offsets
}
