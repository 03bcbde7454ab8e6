package guess

import (
	"errors"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/guess/internal/flow"
)

var (
	errUnproven  = errors.New("its instructions prove neither the size of its frame nor a frame pointer")
	errAmbiguous = errors.New("its instructions return with frames of different sizes")
	errNoCall    = errors.New("the return address that its instructions point at follows no call")
	errTooLong   = errors.New("the limit on following instructions has been reached")
)

// A caller is one that an exit leads to.
type caller struct {
	flow.Caller
	pc, sp target.Addr
	// evidence says why it holds, and is about the code at entry unless that is zero.
	evidence string
	entry    target.Addr
}

// A prover finds the callers of one stop's frames. What it learns of a site serves every frame there.
type prover struct {
	space *object.Space
	arch  *target.Arch
	mem   *target.Memory
	code  *flow.Code

	exits         target.Cache[exitsKey, []*flow.Exit]
	entryMatches  target.Cache[entryMatchKey, entryMatch]
	built         target.Cache[route, built]
	arrivals      target.Cache[route, *flow.Arrival]
	scans         target.Cache[flow.Site, *scan]
	callees       target.Cache[target.Addr, []target.Addr]
	onlyAfterCall target.Cache[target.Addr, bool]
	isReturn      target.Cache[target.Addr, bool]
	dispatches    target.Cache[target.Addr, *flow.Dispatch]
	handlers      target.Cache[flow.Site, *flow.Dispatch]
	within        target.Cache[reachKey, bool]
}

// A route is the way from a function's entry to a site.
type route struct {
	entry flow.Entry
	flow.Site
}

func newProver(space *object.Space) *prover {
	code := &flow.Code{Arch: space.Arch, Mem: space.Mem, Machine: machine.For(space.Arch, space.Mem)}
	code.Described = func(pc target.Addr) (machine.Layout, bool) { return nativeLayout(space, pc) }
	return &prover{space: space, arch: space.Arch, mem: space.Mem, code: code}
}

func called(callee target.Addr) flow.Entry { return flow.Entry{PC: callee, Called: true} }

func siteOf(frame *unwind.Frame) flow.Site {
	return flow.Site{PC: frame.PC, Interrupted: frame.Interrupted}
}

// callerOf proves a frame's caller. The frame's own callee pops that many bytes of arguments.
func (p *prover) callerOf(frame *unwind.Frame, popped int64) (caller, error) {
	if p.code.OverLimit() {
		return caller{}, errTooLong
	}
	found, err := p.prove(frame, popped)
	if p.code.OverLimit() { // what would have refuted it may have been missed
		return caller{}, errTooLong
	}
	return found, err
}

// prove tries the quicker proofs first.
func (p *prover) prove(frame *unwind.Frame, popped int64) (caller, error) {
	found, err := p.byExits(frame, popped, false)
	if err == nil || errors.Is(err, errAmbiguous) {
		return found, err
	}
	if found, ok := p.byEntry(frame); ok {
		return found, nil
	}
	if found, err := p.byExits(frame, popped, true); err == nil {
		return found, nil
	}
	if found, ok := p.byInterpreter(frame); ok {
		return found, nil
	}
	return caller{}, err
}

// evaluate works out an exit, which may be nil, for a frame. Its return address must follow a call.
func (p *prover) evaluate(exit *flow.Exit, regs *target.Registers) (caller, error) {
	if exit == nil {
		return caller{}, errUnproven
	}
	result, ok := exit.Caller(p.mem, regs)
	if !ok {
		return caller{}, errUnproven
	}
	found := caller{Caller: result}
	found.pc, _ = found.Regs.Get(p.arch.PC)
	found.sp, _ = found.Regs.Get(p.arch.SP)
	found.pc = unwind.StripSignature(p.space, found.pc)
	if !p.isReturnAddress(found.pc) {
		return found, errNoCall
	}
	return found, nil
}

func (p *prover) isReturnAddress(ret target.Addr) bool {
	return p.isReturn.Get(p.mem, ret, func() bool { return unwind.IsReturnAddress(p.space, ret) })
}

// calleesOf lists the functions that the call before ret is seen to lead to.
func (p *prover) calleesOf(ret target.Addr) []target.Addr {
	return p.callees.Get(p.mem, ret, func() []target.Addr { return p.code.Callees(ret) })
}
