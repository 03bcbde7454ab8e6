package hotspot

import (
	"sort"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// A compiled method has a sorted array of PcDescs, one for each call and
// safepoint. Each leads to a chain of scopes, innermost first, which are the
// calls inlined at that pc. A scope starts with three compressed integers: the
// offset of its caller's scope, a 1-based index into the method's metadata
// array, and the bytecode index plus one. The next is the offset of its list of values.
const (
	// noScope ends a chain, and marks the PcDescs that only pad the array.
	noScope        = 0
	scopeHeadSize  = 4 * vm.MaxCompressedBytes
	maxInlineDepth = 1 << 10
)

// A scope is one call at a site.
type scope struct {
	method addr
	bci    int
	// isRecorded means that it is a safepoint's. values is its list of them, or zero if the compiler has kept none.
	isRecorded bool
	values     addr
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
	pcOf := func(i int) addr { return b.code.Start.Add(in.Int(array.Start+addr(i)*size, field)) }
	count := int(array.End-array.Start) / int(max(size, 1))
	if i := sort.Search(count, func(i int) bool { return pcOf(i) >= from }); i < count && in.Err() == nil {
		return array.Start + addr(i)*size, pcOf(i)
	}
	return 0, 0
}

// isSafepoint reports whether pc has an oop map. A PcDesc alone is no safepoint: the JVM adds others for profilers.
func (in reader) isSafepoint(b *blob, pc addr) bool {
	_, next := in.search(b, in.oopMapPairs(b), in.SizeOf("ImmutableOopMapPair"), "ImmutableOopMapPair::_pc_offset", pc)
	return next == pc
}

// oopMapPairs returns the array that leads from a blob's pcs to its oop maps, which follow it.
func (in reader) oopMapPairs(b *blob) span {
	maps := in.Pointer(b.addr, "CodeBlob::_oop_maps")
	if maps == 0 {
		return span{}
	}
	pairs := maps + in.SizeOf("ImmutableOopMapSet")
	return span{Start: pairs, End: pairs + in.SizeOf("ImmutableOopMapPair")*addr(in.Int(maps, "ImmutableOopMapSet::_count"))}
}

// nextPCDesc returns the pc and the scope of the first PcDesc at or above from.
func (in reader) nextPCDesc(b *blob, info debugInfo, from addr) (pc addr, scope int64) {
	if desc, pc := in.search(b, info.pcDescs, in.SizeOf("PcDesc"), "PcDesc::_pc_offset", from); desc != 0 {
		return pc, in.Int(desc, "PcDesc::_scope_decode_offset")
	}
	return 0, noScope
}

// debugInfo allows for the arrays having left the blob, one after another, in newer JDKs.
func (in reader) debugInfo(b *blob) debugInfo {
	from := func(origin addr, offset string) addr { return origin.Add(in.Int(b.addr, offset)) }
	nullChecks := func(origin addr, end string) span {
		const start = "nmethod::_nul_chk_table_offset"
		if !in.Has(start) || !in.Has(end) {
			return span{}
		}
		return span{Start: from(origin, start), End: from(origin, end)}
	}
	if !in.Has("nmethod::_immutable_data") {
		return debugInfo{
			nullChecks: nullChecks(b.addr, "nmethod::_nmethod_end_offset"),
			pcDescs:    span{Start: from(b.addr, "nmethod::_scopes_pcs_offset"), End: from(b.addr, "nmethod::_dependencies_offset")},
			scopes:     in.Pointer(b.addr, "nmethod::_scopes_data_begin"),
			metadata:   from(b.addr, "nmethod::_metadata_offset"),
		}
	}
	data := in.Pointer(b.addr, "nmethod::_immutable_data")
	info := debugInfo{nullChecks: nullChecks(data, "nmethod::_handler_table_offset"), scopes: from(data, "nmethod::_scopes_data_offset")}
	info.pcDescs = span{Start: from(data, "nmethod::_scopes_pcs_offset"), End: info.scopes}
	if in.Has("CodeBlob::_mutable_data") {
		info.metadata = from(in.Pointer(b.addr, "CodeBlob::_mutable_data"), "CodeBlob::_relocation_size")
	} else {
		info.metadata = from(b.code.End, "nmethod::_metadata_offset")
	}
	return info
}

func (r *runtime) scopeChain(in reader, info debugInfo, offset int64) (scopes []scope) {
	for offset != noScope && in.Err() == nil {
		head := in.Compressed(in.Bytes(info.scopes.Add(offset), scopeHeadSize))
		caller, index, bci := int64(head.Unsigned()), int64(head.Unsigned()), int(head.Unsigned())-1
		// A caller's scope is written before its callee's.
		if head.Failed() || index == 0 || caller >= offset || len(scopes) == maxInlineDepth {
			in.Failf("the scope at %v is damaged", info.scopes.Add(offset))
		}
		s := scope{method: in.Word(info.metadata.Add((index - 1) * wordSize)), bci: max(bci, 0)}
		if values := head.Unsigned(); values != noScope {
			s.values = info.scopes + addr(values)
		}
		s.isRecorded = !head.Failed()
		scopes, offset = append(scopes, s), caller
	}
	return scopes
}
