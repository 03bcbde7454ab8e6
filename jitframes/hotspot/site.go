package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

// A site is one pc in a compiled method.
type site struct {
	blob        *blob
	pc          addr
	interrupted bool
}

// A siteCalls has the calls at a site, and the scope of each unless the method is unknown.
type siteCalls struct {
	calls  []unwind.Call
	scopes []scope
}

func (r *runtime) callsAt(at site) siteCalls {
	return r.sites.Get(r.mem, at, func() siteCalls { return r.readSite(at) })
}

func (r *runtime) readSite(at site) siteCalls {
	in, kind := r.reader(), r.tier(at.blob)
	outermost := in.Pointer(at.blob.addr, "nmethod::_method")
	if in.Err() != nil {
		return siteCalls{calls: []unwind.Call{unknownMethod(in.Err()).call(kind, unknownBCI)}}
	}
	m, whole := r.methodAt(outermost), []scope{{method: outermost, bci: unknownBCI}}
	if at.blob.name == wrapperName {
		return siteCalls{[]unwind.Call{m.call("native", unknownBCI)}, whole}
	}
	scopes := r.scopesAt(in, at)
	if len(scopes) > 0 && scopes[len(scopes)-1].method != outermost {
		in.Failf("its scopes are another method's")
	}
	if in.Err() != nil || len(scopes) == 0 {
		return siteCalls{[]unwind.Call{r.callWithoutScopes(m, kind, at, in.Err())}, whole}
	}
	return siteCalls{r.scopeCalls(scopes, kind), scopes}
}

func (r *runtime) scopeCalls(scopes []scope, kind string) []unwind.Call {
	calls := make([]unwind.Call, len(scopes))
	for i, s := range scopes {
		calls[i] = r.methodAt(s.method).call(kind, s.bci)
	}
	unwind.MarkInlined(calls)
	return calls
}

// tier names the compiler of a method, and says if it is entered from a running loop. The levels below the top are C1's.
func (r *runtime) tier(b *blob) string {
	in, name := r.reader(), "c1"
	if in.Int(b.addr, "nmethod::_comp_level") == in.Constant("CompLevel_full_optimization") {
		if name = "c2"; in.Flag("UseJVMCICompiler") {
			name = "jvmci"
		}
	}
	if in.Int(b.addr, "nmethod::_entry_bci") != in.Constant("InvocationEntryBci") {
		name += "-osr"
	}
	if in.Err() != nil {
		return "compiled"
	}
	return name
}

// callWithoutScopes gives what is true of every instruction of a compiled method.
// why is nil if the JVM merely has no record of the site.
func (r *runtime) callWithoutScopes(m *method, kind string, at site, why error) unwind.Call {
	call := m.call(kind, unknownBCI)
	if m.name == "" {
		return call
	}
	call.Line, call.Doubts = m.lines.only(), nil
	var unknown unwind.Part
	if call.Line == 0 && (m.lines != nil || m.doubt.Part&unwind.Line != 0) {
		unknown |= unwind.Line
	}
	if r.mayCall(m) {
		unknown |= unwind.InlinedCalls
	}
	if unknown != 0 {
		if call.Doubt(unknown, why); why == nil {
			r.mem.Probe(func() { call.Hint(r.nearest(at, call.Line == 0)) }) // a fault costs only the hint
		}
	}
	call.DoubtIf(m.doubt.Part, m.doubt.Cause)
	return call
}

// nearest lists the next record in the code, if that helps. Under -XX:+DebugNonSafepoints
// that is usually the instruction's own, but the compilers stretch such records over
// instructions that have none, and let a node that made no code overwrite one. Any
// other record is too far away for its inlined methods to be worth naming.
func (r *runtime) nearest(at site, wantLine bool) []unwind.Call {
	in, from := r.reader(), at.pc
	if at.interrupted {
		from++ // a record follows its instruction
	}
	info := in.debugInfo(at.blob)
	pc, offset := in.nextPCDesc(at.blob, info, from)
	scopes := r.scopeChain(in, info, offset)
	if len(scopes) > 0 && in.isSafepoint(at.blob, pc) {
		scopes = scopes[len(scopes)-1:]
	}
	if len(scopes) == 0 || in.Err() != nil || len(scopes) == 1 && !wantLine {
		return nil
	}
	return r.scopeCalls(scopes, "")
}
