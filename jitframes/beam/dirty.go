package beam

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A dirty scheduler runs only C, in a loop that is written in C. The calls of the process
// that it works for are shown between that loop and its caller, as on a normal scheduler.

func (r *runtime) inDirtyLoop(pc target.Addr) bool {
	if r.dirtyLoop == nil {
		var found decode.Range[target.Addr]
		if r.mem.TrackReadFaults(func() { found = r.findDirtyLoop() }) != nil {
			return false
		}
		r.dirtyLoop = &found
	}
	return r.dirtyLoop.Contains(pc)
}

// findDirtyLoop knows a stripped emulator's as the last callee before its caller's message.
func (r *runtime) findDirtyLoop() (loop decode.Range[target.Addr]) {
	if symbol, ok := r.emulator.Lookup("erts_dirty_process_main"); ok {
		return decode.Range[target.Addr]{Start: symbol.Addr, End: symbol.Addr + target.Addr(symbol.Size)}
	}
	use := r.useOf(dirtyMessage)
	caller, _ := r.functionAround(use)
	var callee target.Addr
	for in := range r.instructions(caller.Start, use) {
		if in.Control == isa.Call && in.To.IsConstant() {
			callee = target.Addr(in.To.Offset)
		}
	}
	loop, _ = r.functionAround(callee)
	return loop
}

// useOf returns the instruction that passes a message, or zero.
func (r *runtime) useOf(message string) target.Addr {
	const displacementSize = 4
	constants, constantsAt := r.emulator.Section(".rodata")
	text, textAt := r.emulator.Section(".text")
	offset := bytes.Index(constants, []byte(message))
	for rest, found := text, offset >= 0; found; {
		if _, rest, found = bytes.Cut(rest, []byte(r.loadsMessage)); len(rest) < displacementSize {
			break
		}
		at := textAt + target.Addr(len(text)-len(rest))
		if (at + displacementSize).Add(int64(int32(binary.LittleEndian.Uint32(rest)))) == constantsAt+target.Addr(offset) {
			return at - target.Addr(len(r.loadsMessage))
		}
	}
	return 0
}

func (r *runtime) functionAround(pc target.Addr) (decode.Range[target.Addr], bool) {
	if !r.emulator.HasCode(pc) {
		return decode.Range[target.Addr]{}, false
	}
	entry, err := r.emulator.FrameEntry(pc)
	if err != nil {
		return decode.Range[target.Addr]{}, false
	}
	return decode.Range[target.Addr]{Start: target.Addr(entry.Start) + r.emulator.Bias, End: target.Addr(entry.End) + r.emulator.Bias}, true
}

// unwindDirtyLoop declines the frame of a scheduler that is idle.
func (s *stepper) unwindDirtyLoop() error {
	frame := s.Frame
	addr, err := s.scheduledProcess(s.Thread, &frame.Regs)
	if err != nil {
		return fmt.Errorf("the Erlang process of this dirty scheduler is unknown: %w", err)
	}
	if addr == 0 {
		return unwind.ErrDeclined
	}
	if err := s.ready(); err != nil {
		return err
	}
	p, err := s.processAt(addr)
	if err != nil {
		return err
	}
	if p.hasEnded() {
		return unwind.ErrDeclined
	}
	s.FindFP(s.dirtyLoop.Start)
	native, err := s.nativeCaller(frame.Regs, frame.Interrupted)
	if err != nil {
		return err
	}
	s.run = &run{process: p, foot: native.SP, dirtyCaller: &native}
	frame.Start, frame.CFA = s.dirtyLoop.Start, native.SP
	if err := s.followCollection(); err != nil {
		return err
	}
	caller, err := s.parkedCaller(p.resume, s.process.stop)
	if err != nil {
		return err
	}
	return s.returnTo(caller, nil)
}

// resumeDirty looks for the outermost return address into the loop. That never returns, so none above it is stale.
func (r *runtime) resumeDirty(rest unwind.StackRest) (found unwind.Resumption, ok bool) {
	const reach = 64 << 10
	read := r.mem.Reader()
	for slot := rest.High - word; slot >= rest.Low && rest.High-slot < reach && read.Err() == nil; slot -= word {
		if pc := read.Word(slot); r.emulator.Contains(pc) && r.inDirtyLoop(pc-1) {
			found = unwind.Resumption{PC: pc, SP: slot + word}
			if places := r.framePointersAt(pc); len(places) == 1 {
				found.FP = found.SP.Add(places[0].AboveSP)
			}
			return found, true
		}
	}
	return found, false
}
