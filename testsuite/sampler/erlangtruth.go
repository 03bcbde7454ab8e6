package sampler

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// An erlangLayout has the offsets in a process that differ between releases.
type erlangLayout struct{ heapEnd, resume, state target.Addr }

var olderErlang, newerErlang = erlangLayout{136, 256, 640}, erlangLayout{200, 248, 624}

const (
	erlangStop, erlangCurrentProcess = 88, 168
	erlangExiting                    = 1 << 11
	// exitStubSize covers the code to which a process's first function returns, and that which goes on with a long exit.
	exitStubSize = 200
	// maxErlangSteps is many more than lie between two calls.
	maxErlangSteps = 1 << 17
)

// An erlangFrame is one frame of a true stack.
type erlangFrame struct {
	pc target.Addr
	// exact means that pc is no return address, and either that it may be one or not.
	exact, either, optional bool
}

// An erlangStep is the state before one instruction of generated code, or at the stop.
type erlangStep struct {
	pc   target.Addr
	kind transfer
	// depth is how many bytes the process's stack has, and top and second are its first words. depth is negative while sp is elsewhere.
	depth       int64
	top, second target.Addr
	// native has the frames of C, at a stop that is in it. known is the rest of the true stack, if nothing need be followed.
	native []target.Addr
	known  []erlangFrame
}

// An erlangTrail leads from a stop to where the emulator's own rule gives the stack.
type erlangTrail struct {
	steps []erlangStep
	// returns has the return addresses there, by their depth.
	returns []erlangReturn
	// resume is the process's saved pc if it has been switched out, and raised that it handles an exception.
	resume target.Addr
	raised bool
}

type erlangReturn struct {
	pc    target.Addr
	depth int64
}

func (s *erlangSampler) variable(name string) target.Addr { return s.word(s.symbols[name]) }

// foot is the sp with which the normal scheduler calls C.
func (s *erlangSampler) foot() target.Addr { return s.word(s.variable("erts_aligned_scheduler_data")) }

func (s *erlangSampler) calleeBefore(ret target.Addr) target.Addr {
	callee, _ := machine.For(s.engine.Space.Arch, s.engine.Space.Mem).CallBefore(ret)
	return callee
}

// scan lists the return addresses of a process from sp on, as the emulator's own traces do.
func (s *erlangSampler) scan(process, sp target.Addr) (returns []erlangReturn) {
	end, exit, read := s.word(process+s.layout.heapEnd), s.variable("beam_normal_exit"), target.NewMemory(s.ReadAt).Reader()
	for slot := sp; read.Err() == nil; slot += target.WordSize {
		if pc := read.Word(slot); pc%4 == 0 && s.engine.Space.IsGenerated(pc) {
			if returns = append(returns, erlangReturn{pc, int64(end - slot)}); pc == exit {
				break
			}
		}
	}
	return returns
}

// saved returns the frames of a process that is not running its own code, with or without the place at which it goes on.
func (s *erlangSampler) saved(process target.Addr, resumes bool) (frames []erlangFrame) {
	if process == 0 || s.word(process+s.layout.state)&erlangExiting != 0 {
		return nil
	}
	if resumes {
		frames = append(frames, erlangFrame{pc: s.word(process + s.layout.resume), exact: true})
	}
	for _, found := range s.scan(process, s.word(process+erlangStop)) {
		frames = append(frames, erlangFrame{pc: found.pc})
	}
	return frames
}

func returnFrames(pcs []target.Addr) (frames []erlangFrame) {
	for _, pc := range pcs {
		frames = append(frames, erlangFrame{pc: pc})
	}
	return frames
}

// follow runs on from a stop, and shows visit the number of each step before it is taken.
// It ends where the stack can be scanned, at a function's entry only if done.
func (s *erlangSampler) follow(visit func(int) error, done func() bool) (trail erlangTrail, err error) {
	if err := visit(0); err != nil {
		return trail, err
	}
	if !s.engine.Space.IsGenerated(s.pc()) {
		first, err := s.leaveNative()
		if trail.steps = append(trail.steps, first); err != nil || first.known != nil {
			return trail, err
		}
	}
	for len(trail.steps) < maxErlangSteps {
		process, code := target.Addr(s.regs.R13), s.bytes(s.pc(), longestInstruction)
		if s.pc() == s.symbols["erts_schedule"] || s.pc() == s.symbols["handle_error"] {
			if trail.raised = s.pc() == s.symbols["handle_error"]; !trail.raised {
				trail.resume = s.word(process + s.layout.resume)
			}
			if s.word(process+s.layout.state)&erlangExiting == 0 {
				trail.returns = s.scan(process, s.word(process+erlangStop))
			}
			return trail, nil
		}
		if !s.engine.Space.IsGenerated(s.pc()) {
			if err := s.runTo(s.word(s.sp()), s.sp()); err != nil {
				return trail, err
			}
			continue
		}
		step := erlangStep{pc: s.pc(), kind: classify(code), depth: -1, top: s.word(s.sp()), second: s.word(s.sp() + target.WordSize)}
		if s.sp() != s.foot() {
			step.depth = int64(s.word(process+s.layout.heapEnd) - s.sp())
		}
		if len(trail.steps) > 0 {
			if err := visit(len(trail.steps)); err != nil {
				return trail, err
			}
		}
		// A function opens by jumping over the call that tracing turns on.
		if trail.steps = append(trail.steps, step); done() && s.pc()%4 == 0 && bytes.HasPrefix(code, []byte{0xeb, 0x06}) && code[3] == 0xe8 {
			trail.returns = s.scan(process, s.sp())
			return trail, nil
		}
		if _, err := s.step(); err != nil {
			return trail, err
		}
	}
	return trail, errors.New("the Erlang code makes no call")
}

// leaveNative takes a stop in C, and runs to the generated code that has called that.
func (s *erlangSampler) leaveNative() (step erlangStep, err error) {
	step = erlangStep{pc: s.pc(), depth: -1, native: s.nativeCallers()}
	if s.tid == s.dirty {
		return step, s.leaveDirty(&step)
	}
	last := slices.IndexFunc(step.native, s.engine.Space.IsGenerated)
	if last < 0 {
		return step, errors.New("elfutils does not reach the generated code")
	}
	ret, callee := step.native[last], step.native[last-1]
	step.native = step.native[:last]
	process := s.word(s.variable("erts_aligned_scheduler_data") + erlangCurrentProcess)
	switch s.functionAround(callee, last == 1) {
	case "erts_schedule":
		step.known = slices.Concat([]erlangFrame{{pc: ret}}, s.saved(process, true), returnFrames(s.root))
	case "handle_error":
		frames := s.saved(process, false)
		if sp := s.word(process + erlangStop); frames != nil && s.word(sp)%4 != 0 {
			// It has found the handler, and popped the return address into its frame.
			frames = slices.Insert(frames, 0, erlangFrame{pc: s.word(sp - target.WordSize)})
		}
		step.known = slices.Concat([]erlangFrame{{pc: ret}}, raising(frames), returnFrames(s.root))
	}
	return step, s.runTo(ret, s.foot()-target.WordSize)
}

// isBadFun reports whether a stack starts with the address of a call that has failed, and that call's own return address.
func isBadFun(frames []erlangFrame) bool {
	const longestCall = 8
	return len(frames) > 1 && frames[1].pc-frames[0].pc-1 < longestCall
}

// raising marks the place of an error.
func raising(frames []erlangFrame) []erlangFrame {
	if isBadFun(frames) {
		frames = frames[1:]
	}
	if len(frames) > 0 {
		frames[0].either = true
	}
	return frames
}

func (s *erlangSampler) functionAround(pc target.Addr, interrupted bool) string {
	if !interrupted {
		pc--
	}
	symbol, _ := s.engine.Space.Module(pc).Symbol(pc)
	return symbol.Name
}

// leaveDirty reads the stack of a dirty scheduler's process once the work for it is done, since a collection moves it.
func (s *erlangSampler) leaveDirty(step *erlangStep) error {
	loop := len(step.native) - len(s.root) - 1
	process := s.word(s.variable("erts_aligned_dirty_cpu_scheduler_data") + erlangCurrentProcess)
	frames := s.saved(process, true)
	if loop > 0 && s.functionAround(step.native[loop-1], loop == 1) != "erts_schedule" {
		if err := s.runTo(step.native[loop], s.sp()); err != nil {
			return err
		}
		frames = s.saved(process, true)
	}
	step.native, step.known = step.native[:loop+1], append(frames, returnFrames(step.native[loop+1:])...)
	// Names are asked for on the normal scheduler, as this one may sleep for long.
	if err := s.runFor(0, s.normal); err != nil {
		return err
	}
	_, err := s.follow(func(int) error { return nil }, func() bool { return true })
	return err
}

// truthAt works out the stack at one step from those that follow.
func (s *erlangSampler) truthAt(trail erlangTrail, at int) (frames []erlangFrame, err error) {
	steps := trail.steps[at:]
	if first := steps[0]; first.native != nil {
		frames, steps = append(returnFrames(first.native), first.known...), steps[1:]
	}
	if len(steps) > 0 {
		own, err := s.followedFrames(trail, steps)
		if err != nil {
			return nil, err
		}
		frames = slices.Concat(frames, own, returnFrames(s.root))
	}
	frames[0].exact = true
	// A saved pc makes a frame only if it is in a function.
	return slices.DeleteFunc(frames, func(f erlangFrame) bool {
		if !f.exact || f == frames[0] || err != nil {
			return false
		}
		var in bool
		in, err = s.inFunction(f.pc)
		return !in
	}), err
}

// followedFrames finds the return addresses that were on the stack at the first step: those that
// are returned through or dropped, and those that are left, above the highest sp, at the last.
func (s *erlangSampler) followedFrames(trail erlangTrail, steps []erlangStep) (frames []erlangFrame, err error) {
	inFunction := func(pc target.Addr) (in bool) {
		if err == nil {
			in, err = s.inFunction(pc)
		}
		return in
	}
	exit := s.variable("beam_normal_exit")
	frames = []erlangFrame{{pc: steps[0].pc}}
	if steps[0].pc-exit < exitStubSize {
		return frames, nil
	}
	// Shared code that no call accounts for belongs to the function in which the process goes on.
	orphan := !inFunction(steps[0].pc) || s.isTrampoline(steps[0].pc)
	least := int64(1 << 62)
	// Shared code rounds a return address down before it raises, or puts the call's own address there.
	original := map[int64]target.Addr{}
	for i, step := range steps {
		if orphan && i > 0 && inFunction(step.pc) && !s.isTrampoline(step.pc) {
			orphan = false
			frames = append(frames, erlangFrame{pc: step.pc, exact: true, optional: s.bytes(step.pc, 1)[0] == 0xeb})
		}
		if step.depth < 0 {
			continue
		}
		if step.depth < least && !inFunction(step.pc) {
			if s.engine.Space.IsGenerated(step.top) {
				original[step.depth] = cmp.Or(original[step.depth], step.top)
			} else if step.top%4 == 0 && s.engine.Space.IsGenerated(step.second) { // under a frame pointer
				original[step.depth-target.WordSize] = step.second
			}
		}
		least = min(least, step.depth)
		if i+1 == len(steps) || step.depth != least || steps[i+1].depth != least-target.WordSize || !s.engine.Space.IsGenerated(step.top) {
			continue
		}
		// A function drops its own slots, which may hold anything.
		if step.kind == ret || !inFunction(step.pc) {
			if frames, orphan = append(frames, erlangFrame{pc: step.top}), false; step.top == exit {
				return frames, err
			}
		}
	}
	if trail.returns == nil {
		return frames[:1], err // the process has exited
	}
	var left []erlangFrame
	if orphan && trail.resume != 0 {
		left = append(left, erlangFrame{pc: trail.resume, exact: true})
	}
	for _, found := range trail.returns {
		if found.depth <= least || orphan && trail.raised {
			left = append(left, erlangFrame{pc: cmp.Or(original[found.depth], found.pc)})
		}
	}
	if orphan && trail.raised {
		left = raising(left)
	}
	if frames = append(frames, left...); trail.raised && len(frames) > 2 && isBadFun(frames[1:]) {
		frames = slices.Delete(frames, 1, 2)
	}
	return frames, err
}

// isTrampoline knows the jumps to shared code at a module's end, which the emulator counts to its last function, by their neighbours.
func (s *erlangSampler) isTrampoline(pc target.Addr) bool {
	code := machine.For(s.engine.Space.Arch, s.engine.Space.Mem)
	leaves := func(pc target.Addr) bool {
		to, jumps := code.JumpAt(pc)
		return jumps && to-pc+1<<12 > 1<<13
	}
	const size = 6
	return leaves(pc) && code.Decode(pc, nil).Next == pc+size && (leaves(pc+size) || leaves(pc-size))
}
