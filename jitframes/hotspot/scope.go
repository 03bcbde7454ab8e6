package hotspot

import "sort"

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
)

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

// nullHandler returns where a method goes on if the instruction at pc meets
// null, or zero. The code there is about to throw, so its scopes are the instruction's.
// The table is a count, then pairs of offsets: an instruction's and its handler's.
func (in reader) nullHandler(b *blob, info debugInfo, pc addr) addr {
	const offsetSize = 4
	table := info.nullChecks
	if table.start >= table.end {
		return 0
	}
	pairs := table.start + offsetSize
	end := min(table.end, pairs+addr(in.U32(table.start))*2*offsetSize)
	for pair := pairs; pair < end && in.Err() == nil; pair += 2 * offsetSize {
		if b.code.start+addr(in.U32(pair)) == pc {
			return b.code.start + addr(in.U32(pair+offsetSize))
		}
	}
	return 0
}

// nextSafepoint returns the first pc at or above from that has an oop map, or zero.
// A PcDesc alone is no safepoint: the JVM adds others for profilers.
func (in reader) nextSafepoint(b *blob, from addr) addr {
	maps := in.pointer(b.addr, "CodeBlob::_oop_maps")
	if maps == 0 {
		return 0
	}
	pairs, size := maps+in.sizeOf("ImmutableOopMapSet"), in.sizeOf("ImmutableOopMapPair")
	pcOf := func(i int) addr {
		return b.code.start.Add(in.int(pairs+addr(i)*size, "ImmutableOopMapPair::_pc_offset"))
	}
	count := int(in.int(maps, "ImmutableOopMapSet::_count"))
	if i := sort.Search(count, func(i int) bool { return pcOf(i) >= from }); i < count && in.Err() == nil {
		return pcOf(i)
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
