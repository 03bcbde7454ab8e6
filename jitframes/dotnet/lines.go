package dotnet

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/clr"
)

var whyNoStatement = map[int]error{
	clr.Prologue: errors.New("in the prologue"),
	clr.Epilogue: errors.New("in the epilogue"),
}

// addPlace gives a call its file and line, if its assembly has a PDB.
func (a *activation) addPlace(call *unwind.Call, method *clr.Method, pc addr) {
	pdb, err := method.Module.PDB()
	if pdb == nil {
		call.DoubtIf(unwind.File|unwind.Line, err)
		return
	}
	offsets, why := a.statements(method, pc)
	place, err := pdb.Place(method.Row, offsets[0])
	for _, offset := range offsets[1:] {
		if other, _ := pdb.Place(method.Row, offset); other != place {
			place.Line = 0
		}
	}
	if why == nil && len(offsets) == 1 {
		why = whyNoStatement[offsets[0]]
	}
	if call.File, call.Line = place.File, place.Line; err != nil {
		call.Doubt(unwind.File|unwind.Line, err)
	} else if place.File != "" && place.Line == 0 {
		call.Doubt(unwind.Line, why)
	}
}

// statements returns the IL offsets of the statements that the instruction at pc may belong to: at least one.
//
// That is usually the last to start before it. But the JIT moves a statement's rare branches away, and gives them no
// bounds of their own. Such code belongs to the statements that lead to it, and not to the one that it lies after.
func (a *activation) statements(method *clr.Method, pc addr) (offsets []int, err error) {
	bounds, err := a.r.clr().Bounds(&a.code, method)
	nearest, starts, byStart := clr.Bound{IL: clr.Unmapped}, []addr(nil), map[addr]int{}
	for _, bound := range bounds {
		if a.code.Contains(bound.PC) {
			starts, byStart[bound.PC] = append(starts, bound.PC), bound.IL
			if bound.PC <= pc {
				nearest = bound
			}
		}
	}
	if err != nil || nearest.PC == 0 {
		return []int{clr.Unmapped}, err
	}
	var leading []addr
	if fault := a.code.Mem.TrackReadFaults(func() {
		code := machine.For(a.r.space.Arch, a.code.Mem)
		if _, isMoved := code.OutOfLine(nearest.PC, pc); !isMoved {
			leading = []addr{nearest.PC}
		} else if flow := code.ReadFlow(a.code.Start, a.code.End, starts); flow != nil {
			leading = flow.LastMarks(pc, func(at addr) bool { _, ok := byStart[at]; return ok })
		}
	}); fault != nil {
		return []int{clr.Unmapped}, fault
	}
	if slices.Contains(leading, nearest.PC) && nearest.IL != clr.Epilogue || slices.Equal(leading, []addr{nearest.PC}) {
		return []int{nearest.IL}, nil
	}
	for _, start := range leading {
		// An epilogue leads nowhere, though its tail call reads like a switch.
		if byStart[start] != clr.Epilogue {
			offsets = append(offsets, byStart[start])
		}
	}
	if offsets == nil {
		return []int{clr.Unmapped}, nil
	}
	return offsets, nil
}
