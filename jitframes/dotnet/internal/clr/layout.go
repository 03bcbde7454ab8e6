package clr

import (
	"fmt"
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
)

// Supported names the versions that have a column in the table.
const Supported = "8, 9 and 10"

// A Layout has the offsets of one build. The names are those of the contract descriptor, where that has one.
type Layout struct {
	layout.Set
	// Known is false for a version that has no column. Nothing is then read, whatever its descriptor says,
	// since that leaves out the formats of the tables.
	Known bool

	// The indexes of variables in g_dacTable.
	codeMap, threadStore, collector layout.Field

	fragment  struct{ next, begin, end, section layout.Field }
	section   struct{ begin, flags, module, heap layout.Field }
	codeHeap  struct{ base, nibbles layout.Field }
	header    struct{ debugInfo, handlers, method, count, functions layout.Field }
	compiled  struct{ header, composite, functions, count, entries layout.Field }
	method    struct{ token, index, flags, name layout.Field }
	chunk     struct{ size, methodTable, tokenRange layout.Field }
	typeOwner layout.Field

	module          struct{ file, compiled, symbols, built layout.Field }
	file            struct{ image, importer, moduleRows, loaded layout.Field }
	loaded          struct{ base, size, flags layout.Field }
	symbols         struct{ data, size layout.Field }
	built           struct{ size, data, pointer layout.Field }
	patchpoints     struct{ size, locals layout.Field }
	boundsArePacked layout.Field

	thread                struct{ first, link, id, object, hijacked, hijackedSlot, name layout.Field }
	text                  struct{ length, chars layout.Field }
	heapIsBeingRearranged layout.Field
}

// NewLayout fills a layout from the descriptor among a module's constants, and from the table for what that lacks.
func NewLayout(version Version, constants []byte) *Layout {
	table := layout.TableFor(fmt.Sprint(version.Major, ".", version.Minor), "8.0", "9.0", "10.0")
	l, described := &Layout{Known: table.Known()}, contract{}
	if l.Known {
		described = parseContract(constants)
	}
	add := func(f *layout.Field, name string, row ...int) {
		class, member, _ := strings.Cut(name, ".")
		l.Add(f, name, described.offset(class, member), table.Of(row...))
	}
	add(&l.codeMap, "g_dacTable.CodeRangeMap", 0)
	add(&l.threadStore, "g_dacTable.ThreadStore", 16, 16, 15)
	add(&l.collector, "g_dacTable.GcDacVars", 20, 20, 19)

	add(&l.fragment.next, "RangeSectionFragment.Next", 0)
	add(&l.fragment.begin, "RangeSectionFragment.RangeBegin", 8)
	add(&l.fragment.end, "RangeSectionFragment.RangeEndOpen", 16)
	add(&l.fragment.section, "RangeSectionFragment.RangeSection", 24)
	add(&l.section.begin, "RangeSection.RangeBegin", 0)
	add(&l.section.flags, "RangeSection.Flags", 16)
	add(&l.section.module, "RangeSection.R2RModule", 32)
	add(&l.section.heap, "RangeSection.HeapList", 40)
	add(&l.codeHeap.base, "CodeHeapListNode.MapBase", 32)
	add(&l.codeHeap.nibbles, "CodeHeapListNode.HeaderMap", 40)
	add(&l.header.debugInfo, "RealCodeHeader.DebugInfo", 0)
	add(&l.header.handlers, "RealCodeHeader.EHInfo", 8)
	add(&l.header.method, "RealCodeHeader.MethodDesc", 24)
	add(&l.header.count, "RealCodeHeader.NumUnwindInfos", 32)
	add(&l.header.functions, "RealCodeHeader.UnwindInfos", 36)
	add(&l.compiled.header, "ReadyToRunInfo.ReadyToRunHeader", 16)
	add(&l.compiled.composite, "ReadyToRunInfo.CompositeInfo", 40)
	add(&l.compiled.functions, "ReadyToRunInfo.RuntimeFunctions", 80)
	add(&l.compiled.count, "ReadyToRunInfo.NumRuntimeFunctions", 88)
	buckets, _ := described.offset("HashMap", "Buckets").Lookup()
	l.Add(&l.compiled.entries, "ReadyToRunInfo.EntryPointBuckets",
		described.offset("ReadyToRunInfo", "EntryPointToMethodDescMap").Plus(buckets), table.Of(448, 448, 376))

	add(&l.method.token, "MethodDesc.Flags3AndTokenRemainder", 0)
	add(&l.method.index, "MethodDesc.ChunkIndex", 2)
	add(&l.method.flags, "MethodDesc.Flags", 6)
	add(&l.method.name, "DynamicMethodDesc.MethodName", 24, 32, 32)
	l.Add(&l.chunk.size, "MethodDescChunk.size", described.offset("MethodDescChunk", "!"), table.Of(24))
	add(&l.chunk.methodTable, "MethodDescChunk.MethodTable", 0)
	add(&l.chunk.tokenRange, "MethodDescChunk.FlagsAndTokenRange", 18)
	add(&l.typeOwner, "MethodTable.Module", 24)

	add(&l.module.file, "Module.PEAssembly", 272, 280, 216)
	add(&l.module.compiled, "Module.ReadyToRunInfo", 1152, 984, 704)
	add(&l.module.symbols, "Module.GrowableSymbolStream", 744, 616, 408)
	add(&l.module.built, "Module.DynamicMetadata", 1688, 1120, 840)
	add(&l.file.image, "PEAssembly.PEImage", 8)
	add(&l.file.importer, "PEAssembly.MDImport", 24)
	add(&l.file.moduleRows, "MDInternalRO.ModuleRows", 48)
	add(&l.file.loaded, "PEImage.LoadedImageLayout", 120, 120, 128)
	add(&l.loaded.base, "PEImageLayout.Base", 8)
	add(&l.loaded.size, "PEImageLayout.Size", 16)
	add(&l.loaded.flags, "PEImageLayout.Flags", 20)
	add(&l.symbols.data, "CGrowableSymbolStream.Buffer", 8)
	add(&l.symbols.size, "CGrowableSymbolStream.Size", 16)
	add(&l.built.size, "DynamicMetadata.Size", 0)
	// The bytes follow in the record, or else it points to them.
	if layout.Pick(table, false, true, true) {
		add(&l.built.data, "DynamicMetadata.Data", 4)
	} else {
		add(&l.built.pointer, "DynamicMetadata.Buffer", 16)
	}
	add(&l.patchpoints.size, "PatchpointInfo.size", 32, 32, 40)
	add(&l.patchpoints.locals, "PatchpointInfo.NumberOfLocals", 8, 8, 16)
	add(&l.boundsArePacked, "DebugInfo.BoundsArePacked", 0, 0, 1)

	add(&l.thread.first, "ThreadStore.FirstThreadLink", 160, 160, 88)
	add(&l.thread.link, "Thread.LinkNext", 232, 112, 112)
	add(&l.thread.id, "Thread.OSId", 424, 296, 296)
	add(&l.thread.object, "Thread.GCHandle", 432, 304, 304)
	add(&l.thread.hijacked, "Thread.HijackedReturn", 280, 152, 152)
	add(&l.thread.hijackedSlot, "Thread.HijackedSlot", 288, 160, 160)
	add(&l.thread.name, "ThreadObject.Name", 24)
	add(&l.text.length, "String.m_StringLength", 8)
	add(&l.text.chars, "String.m_FirstChar", 12)
	add(&l.heapIsBeingRearranged, "GcDacVars.StructuresInvalidCount", 192)
	return l
}
