package hotspot

import "github.com/jitbt/jitbt/internal/unwind"

// topTier is C2's. The tiers below it are C1's, with more or less profiling.
const topTier = 4

// A site is one pc in a compiled method.
type site struct {
	blob        *blob
	pc          addr
	interrupted bool
}

func (r *runtime) compiledCalls(f *frame) []unwind.Call {
	at := site{f.blob, f.pc, f.interrupted}
	return r.sites.Get(r.mem, at, func() []unwind.Call { return r.siteCalls(at) })
}

func (r *runtime) siteCalls(at site) []unwind.Call {
	in, kind := r.reader(), r.tier(at.blob)
	outermost := in.pointer(at.blob.addr, "nmethod::_method")
	m := &method{err: in.Err()}
	if m.err == nil {
		m = r.methodAt(outermost)
	}
	if at.blob.name == wrapperName {
		return []unwind.Call{r.call(m, "native", unknownBCI)}
	}
	scopes := r.scopesAt(in, at)
	if len(scopes) > 0 && scopes[len(scopes)-1].method != outermost {
		in.Failf("its scopes are another method's")
	}
	if in.Err() != nil || len(scopes) == 0 {
		return []unwind.Call{r.unplacedCall(m, kind, at, in.Err())}
	}
	return r.scopeCalls(scopes, kind)
}

func (r *runtime) scopeCalls(scopes []scope, kind string) []unwind.Call {
	calls := make([]unwind.Call, len(scopes))
	for i, s := range scopes {
		calls[i] = r.call(r.methodAt(s.method), kind, s.bci)
	}
	unwind.MarkInlined(calls)
	return calls
}

// tier names the compiler of a method, and says if it is entered from a running loop.
func (r *runtime) tier(b *blob) string {
	in, name := r.reader(), "c1"
	if in.int(b.addr, "nmethod::_comp_level") == topTier {
		if name = "c2"; r.flag("UseJVMCICompiler") {
			name = "jvmci"
		}
	}
	if in.int(b.addr, "nmethod::_entry_bci") != entryBCI {
		name += "-osr"
	}
	if in.Err() != nil {
		return "compiled"
	}
	return name
}

// unplacedCall gives what is true of every instruction of a compiled method.
// why is nil if the JVM merely has no record of the site.
func (r *runtime) unplacedCall(m *method, kind string, at site, why error) unwind.Call {
	call := r.call(m, kind, unknownBCI)
	if m.err != nil {
		return call
	}
	call.Line = onlyLine(r.compressed(m.lines))
	var unknown unwind.Part
	if call.Line == 0 && (m.lines != nil || m.sourceErr != nil) {
		unknown |= unwind.Line
	}
	if r.mayCall(m) {
		unknown |= unwind.InlinedCalls
	}
	if call.Doubts = nil; unknown != 0 {
		if call.Doubt(unknown, why); why == nil {
			call.Hint(r.nearest(at, call.Line == 0))
		}
	}
	m.addDoubts(&call)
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
	if len(scopes) > 0 && in.nextSafepoint(at.blob, pc) == pc {
		scopes = scopes[len(scopes)-1:]
	}
	if len(scopes) == 0 || in.Err() != nil || len(scopes) == 1 && !wantLine {
		return nil
	}
	return r.scopeCalls(scopes, "")
}
