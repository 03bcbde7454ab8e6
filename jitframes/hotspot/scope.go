package hotspot

import (
	"fmt"
	"sort"

	"github.com/jitbt/jitbt/internal/unwind"
)

// A compiled method has a sorted array of PcDescs, one for each call and
// safepoint. Each leads to a chain of scopes, innermost first, which are the
// calls inlined at that pc. A scope starts with three compressed integers: the
// offset of its caller's scope, a 1-based index into the method's metadata
// array, and the bytecode index plus one.
const (
	// noScope ends a chain, and marks the PcDescs that only pad the array.
	noScope        = 0
	scopeHeadSize  = 3 * maxCompressedBytes
	maxInlineDepth = 1 << 10
	// entryBCI is the bytecode index of a method that is being entered.
	entryBCI = -1
	// topTier is C2's. The tiers below it are C1's, with more or less profiling.
	topTier = 4
)

// A site is one pc in a compiled method.
type site struct {
	blob        *blob
	pc          addr
	interrupted bool
}

// A scope is one call at a site.
type scope struct {
	method addr
	bci    int
}

// debugInfo says where a compiled method keeps its arrays.
type debugInfo struct {
	// nullChecks is empty if the JVM does not say where they are.
	nullChecks       span
	pcDescs          span
	scopes, metadata addr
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
	scopes, exact := r.scopesAt(in, at)
	if len(scopes) > 0 && scopes[len(scopes)-1].method != outermost {
		in.Failf("its scopes are another method's")
	}
	if in.Err() != nil || len(scopes) == 0 {
		call := r.call(m, kind, unknownBCI)
		if m.err == nil {
			call.Note = "line and inlined calls unknown"
			if in.Err() != nil {
				call.Note = fmt.Sprintf("%s: %v", call.Note, in.Err())
			}
		}
		return []unwind.Call{call}
	}
	calls := make([]unwind.Call, len(scopes))
	for i, s := range scopes {
		call := r.call(r.methodAt(s.method), kind, s.bci)
		call.Inlined = i < len(scopes)-1
		switch {
		case exact:
		case call.Inlined:
			call.AddNote("call and line estimated")
		case call.Line != 0:
			call.AddNote("line estimated")
		}
		calls[i] = call
	}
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

// scopesAt finds the calls at a site. Between safepoints the JVM keeps no
// record, so there it gives those of the next one, which are not exact.
func (r *runtime) scopesAt(in reader, at site) (scopes []scope, exact bool) {
	b := at.blob
	if at.interrupted && at.pc < b.code.start.Add(in.int(b.addr, "CodeBlob::_frame_complete_offset")) {
		bci := in.int(b.addr, "nmethod::_entry_bci")
		return []scope{{in.pointer(b.addr, "nmethod::_method"), int(max(bci, 0))}}, true
	}
	info := in.debugInfo(b)
	if handler := in.nullHandler(b, info, at); handler != 0 {
		// Handlers lie end to end, so one may start at the return address of another's call.
		// Only a JVMCI compiler makes an instruction its own handler.
		if handler != at.pc {
			handler++
		}
		_, offset := in.nextPCDesc(b, info, handler)
		return r.scopeChain(in, info, offset), true
	}
	pc, offset := in.nextPCDesc(b, info, at.pc)
	return r.scopeChain(in, info, offset), pc == at.pc && !at.interrupted
}

// nullHandler returns where a method goes on if the instruction at a site meets
// null, or zero. The code there is about to throw, so its scopes are the site's.
// The table is a count, then pairs of offsets: an instruction's and its handler's.
func (in reader) nullHandler(b *blob, info debugInfo, at site) addr {
	const offsetSize = 4
	table := info.nullChecks
	if !at.interrupted || table.start >= table.end {
		return 0
	}
	pairs := table.start + offsetSize
	end := min(table.end, pairs+addr(in.U32(table.start))*2*offsetSize)
	for pair := pairs; pair < end && in.Err() == nil; pair += 2 * offsetSize {
		if b.code.start+addr(in.U32(pair)) == at.pc {
			return b.code.start + addr(in.U32(pair+offsetSize))
		}
	}
	return 0
}

// nextPCDesc returns the pc and the scope of the first PcDesc at or above from.
func (in reader) nextPCDesc(b *blob, info debugInfo, from addr) (pc addr, scope int64) {
	size := in.sizeOf("PcDesc")
	if in.Err() != nil || size == 0 || info.pcDescs.end < info.pcDescs.start {
		return 0, noScope
	}
	desc := func(i int) addr { return info.pcDescs.start + addr(i)*size }
	pcOf := func(i int) addr { return b.code.start.Add(in.int(desc(i), "PcDesc::_pc_offset")) }
	count := int((info.pcDescs.end - info.pcDescs.start) / size)
	i := sort.Search(count, func(i int) bool { return pcOf(i) >= from })
	if i == count {
		return 0, noScope
	}
	return pcOf(i), in.int(desc(i), "PcDesc::_scope_decode_offset")
}

// debugInfo allows for the arrays having left the blob, one after another, in newer JDKs.
func (in reader) debugInfo(b *blob) debugInfo {
	from := func(origin addr, offset string) addr { return origin.Add(in.int(b.addr, offset)) }
	nullChecks := func(origin addr, end string) span {
		const start = "nmethod::_nul_chk_table_offset"
		if !in.has(start) || !in.has(end) {
			return span{}
		}
		return span{from(origin, start), from(origin, end)}
	}
	if !in.has("nmethod::_immutable_data") {
		return debugInfo{
			nullChecks: nullChecks(b.addr, "nmethod::_nmethod_end_offset"),
			pcDescs:    span{from(b.addr, "nmethod::_scopes_pcs_offset"), from(b.addr, "nmethod::_dependencies_offset")},
			scopes:     in.pointer(b.addr, "nmethod::_scopes_data_begin"),
			metadata:   from(b.addr, "nmethod::_metadata_offset"),
		}
	}
	data := in.pointer(b.addr, "nmethod::_immutable_data")
	info := debugInfo{nullChecks: nullChecks(data, "nmethod::_handler_table_offset"), scopes: from(data, "nmethod::_scopes_data_offset")}
	info.pcDescs = span{from(data, "nmethod::_scopes_pcs_offset"), info.scopes}
	if in.has("CodeBlob::_mutable_data") {
		info.metadata = from(in.pointer(b.addr, "CodeBlob::_mutable_data"), "CodeBlob::_relocation_size")
	} else {
		info.metadata = from(b.code.end, "nmethod::_metadata_offset")
	}
	return info
}

func (r *runtime) scopeChain(in reader, info debugInfo, offset int64) (scopes []scope) {
	for offset != noScope && in.Err() == nil {
		head := r.compressed(in.Bytes(info.scopes.Add(offset), scopeHeadSize))
		caller, index, bci := int64(head.unsigned()), int64(head.unsigned()), int(head.unsigned())+entryBCI
		// A caller's scope is written before its callee's.
		if head.bad || index == 0 || caller >= offset || len(scopes) == maxInlineDepth {
			in.Failf("the scope at %v is damaged", info.scopes.Add(offset))
		}
		scopes = append(scopes, scope{in.Word(info.metadata.Add((index - 1) * wordSize)), max(bci, 0)})
		offset = caller
	}
	return scopes
}
