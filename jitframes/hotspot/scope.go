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
	if table.Start >= table.End {
		return 0
	}
	pairs := table.Start + offsetSize
	end := min(table.End, pairs+addr(in.U32(table.Start))*2*offsetSize)
	for pair := pairs; pair < end && in.Err() == nil; pair += 2 * offsetSize {
		if b.code.Start+addr(in.U32(pair)) == pc {
			return b.code.Start + addr(in.U32(pair+offsetSize))
		}
	}
	return 0
}

// search finds the first element of a sorted array whose field, an offset in the code, gives a pc at or above from.
func (in reader) search(b *blob, array span, size addr, field string, from addr) (element, pc addr) {
	pcOf := func(i int) addr { return b.code.Start.Add(in.int(array.Start+addr(i)*size, field)) }
	count := int(array.End-array.Start) / int(max(size, 1))
	if i := sort.Search(count, func(i int) bool { return pcOf(i) >= from }); i < count && in.Err() == nil {
		return array.Start + addr(i)*size, pcOf(i)
	}
	return 0, 0
}

// isSafepoint reports whether pc has an oop map. A PcDesc alone is no safepoint: the JVM adds others for profilers.
func (in reader) isSafepoint(b *blob, pc addr) bool {
	maps := in.pointer(b.addr, "CodeBlob::_oop_maps")
	if maps == 0 {
		return false
	}
	pairs, size := maps+in.sizeOf("ImmutableOopMapSet"), in.sizeOf("ImmutableOopMapPair")
	array := span{Start: pairs, End: pairs + size*addr(in.int(maps, "ImmutableOopMapSet::_count"))}
	_, next := in.search(b, array, size, "ImmutableOopMapPair::_pc_offset", pc)
	return next == pc
}

// nextPCDesc returns the pc and the scope of the first PcDesc at or above from.
func (in reader) nextPCDesc(b *blob, info debugInfo, from addr) (pc addr, scope int64) {
	if desc, pc := in.search(b, info.pcDescs, in.sizeOf("PcDesc"), "PcDesc::_pc_offset", from); desc != 0 {
		return pc, in.int(desc, "PcDesc::_scope_decode_offset")
	}
	return 0, noScope
}

// debugInfo allows for the arrays having left the blob, one after another, in newer JDKs.
func (in reader) debugInfo(b *blob) debugInfo {
	from := func(origin addr, offset string) addr { return origin.Add(in.int(b.addr, offset)) }
	nullChecks := func(origin addr, end string) span {
		const start = "nmethod::_nul_chk_table_offset"
		if !in.has(start) || !in.has(end) {
			return span{}
		}
		return span{Start: from(origin, start), End: from(origin, end)}
	}
	if !in.has("nmethod::_immutable_data") {
		return debugInfo{
			nullChecks: nullChecks(b.addr, "nmethod::_nmethod_end_offset"),
			pcDescs:    span{Start: from(b.addr, "nmethod::_scopes_pcs_offset"), End: from(b.addr, "nmethod::_dependencies_offset")},
			scopes:     in.pointer(b.addr, "nmethod::_scopes_data_begin"),
			metadata:   from(b.addr, "nmethod::_metadata_offset"),
		}
	}
	data := in.pointer(b.addr, "nmethod::_immutable_data")
	info := debugInfo{nullChecks: nullChecks(data, "nmethod::_handler_table_offset"), scopes: from(data, "nmethod::_scopes_data_offset")}
	info.pcDescs = span{Start: from(data, "nmethod::_scopes_pcs_offset"), End: info.scopes}
	if in.has("CodeBlob::_mutable_data") {
		info.metadata = from(in.pointer(b.addr, "CodeBlob::_mutable_data"), "CodeBlob::_relocation_size")
	} else {
		info.metadata = from(b.code.End, "nmethod::_metadata_offset")
	}
	return info
}

func (r *runtime) scopeChain(in reader, info debugInfo, offset int64) (scopes []scope) {
	for offset != noScope && in.Err() == nil {
		head := r.compressed(in.Bytes(info.scopes.Add(offset), scopeHeadSize))
		caller, index, bci := int64(head.unsigned()), int64(head.unsigned()), int(head.unsigned())-1
		// A caller's scope is written before its callee's.
		if head.Failed() || index == 0 || caller >= offset || len(scopes) == maxInlineDepth {
			in.Failf("the scope at %v is damaged", info.scopes.Add(offset))
		}
		scopes = append(scopes, scope{in.Word(info.metadata.Add((index - 1) * wordSize)), max(bci, 0)})
		offset = caller
	}
	return scopes
}
