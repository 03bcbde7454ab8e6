package layout

import fields "github.com/jitbt/jitbt/internal/layout"

// FrameType is a frame's type, whatever number a version gives it.
type FrameType uint8

const (
	NoFrame FrameType = iota
	IonFrame
	BaselineFrame // compiled or interpreted
	StubFrame
	EntryFrame
	RectifierFrame
	ICCallFrame
	WasmFrame
)

const frameTypeEnum = "js::jit::FrameType"

var frameTypes = map[string]FrameType{
	"IonJS": IonFrame, "BaselineJS": BaselineFrame, "BaselineStub": StubFrame, "CppToJSJit": EntryFrame,
	"Rectifier": RectifierFrame, "IonICCall": ICCallFrame, "WasmToJSJit": WasmFrame,
}

// Frames describes headers and the entry frame.
type Frames struct {
	// Chained says that frames are linked by frame pointers, not by the sizes in descriptors.
	Chained bool
	// CallerTypes maps the low bits of a descriptor to the caller's type.
	CallerTypes [16]FrameType
	// EntryOverlap is the part of the callee's header that an entry descriptor counts a second time, if any.
	EntryOverlap Field
	// ArgcShift is where the argument count starts in the descriptor of a chained frame.
	ArgcShift Field
}

// CodeKindShift is where the kind starts in its byte of a JitCode.
const CodeKindShift = 5

// Code describes JitCode.
type Code struct {
	PointerGap  Field // from the pointer to the JitCode up to the first instruction
	Start       Field
	Size        Field // u32
	Kind, Flags Field // bytes; the lowest flag says that the code was invalidated
}

// Baseline describes BaselineFrame and BaselineScript.
type Baseline struct {
	FrameSize, InterpreterPC Field
	Method                   Field
	Returns                  Field // two u32: where the table of return addresses starts and ends
}

// Ion describes IonScript. It opens with u32 offsets to its tables, each of which ends where the next begins.
type Ion struct {
	Constants, OSIIndex, SafepointIndex, Safepoints, Snapshots, Values, Recovers Field

	Method    Field
	FrameSize Field // u32
}

func (r rows) addCode() {
	const code, ion = "js::jit::JitCode.", "js::jit::IonScript."
	// Of chained frames, only the first four types have kept their numbers. The walk
	// tells the others by their code, and needs the rectifier's just for its name.
	const common = "IonJS BaselineJS BaselineStub CppToJSJit"
	const sized, rectified = common + " Rectifier IonICCall WasmToJSJit=8", common + " Rectifier=5"
	t := r.column.Of
	r.Frames.Chained = r.table >= firstChained
	r.enum(frameTypeEnum, fields.Pick(r.column, sized, sized, rectified, rectified, common), r.Frames.number)
	r.add(&r.Frames.EntryOverlap, t(16, none, none, none, none), "the entry frame's overlap")
	r.constant(&r.Frames.ArgcShift, t(none, none, 5, 5, 6), "js::jit::FrameDescriptor::NumActualArgsShift", "js::jit::NUMACTUALARGS_SHIFT")

	r.size(&r.Code.PointerGap, t(16, 8, 8, 8, 8), "js::jit::JitCodeHeader")
	r.offset(&r.Code.Start, t(0), code+"header_", code+"cellHeaderAndCode_")
	r.offset(&r.Code.Size, t(20), code+"insnSize_")
	r.add(&r.Code.Kind, t(36), code+"kind_", r.dwarf.BitField(code+"kind_", CodeKindShift))
	r.offset(&r.Code.Flags, t(37), code+"invalidated_")

	r.size(&r.Baseline.FrameSize, t(64, 72, 72, 72, 72), "js::jit::BaselineFrame")
	r.offset(&r.Baseline.InterpreterPC, t(8), "js::jit::BaselineFrame.interpreterPC_")
	r.offset(&r.Baseline.Method, t(0), "js::jit::BaselineScript.method_")
	r.offset(&r.Baseline.Returns, t(32), "js::jit::BaselineScript.retAddrEntriesOffset_")

	r.offset(&r.Ion.Constants, t(0), ion+"constantTableOffset_")
	r.offset(&r.Ion.OSIIndex, t(8, 12, 12, 12, 12), ion+"osiIndexOffset_")
	r.offset(&r.Ion.SafepointIndex, t(12, 16, 16, 16, 16), ion+"safepointIndexOffset_")
	r.offset(&r.Ion.Safepoints, t(24, 28, 24, 24, 24), ion+"safepointsOffset_")
	r.offset(&r.Ion.Snapshots, t(28, 32, 28, 28, 28), ion+"snapshotsOffset_")
	r.offset(&r.Ion.Values, t(32, 36, 32, 32, 32), ion+"rvaTableOffset_")
	r.offset(&r.Ion.Recovers, t(36, 40, 36, 36, 36), ion+"recoversOffset_")
	r.offset(&r.Ion.Method, t(48), ion+"method_")
	r.offset(&r.Ion.FrameSize, t(100, 92, 92, 92, 92), ion+"frameSize_")
}

func (f *Frames) number(numbers map[string]uint64) bool {
	for name, kind := range frameTypes {
		if n, ok := numbers[name]; ok && n < uint64(len(f.CallerTypes)) {
			f.CallerTypes[n] = kind
		}
	}
	return true
}
