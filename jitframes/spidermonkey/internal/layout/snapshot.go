package layout

import (
	"math"

	fields "github.com/jitbt/jitbt/internal/layout"
)

// DebugTrackedWords is TrackedWords in a debug build: see TRACK_SNAPSHOTS in jit/Snapshots.cpp.
const DebugTrackedWords = 5

// Snapshot describes Ion's snapshots.
type Snapshot struct {
	CountShift  Field // flag bits below the length of a recover list
	ModeBits    Field // bits of resume mode below a resume point's bytecode offset
	FunCallMode Field // the mode of a call made through Function.prototype.call
	// AccessorMode is that of a getter or setter. It spares the table of calls the
	// setters, whose numbers depend on how the engine was configured.
	AccessorMode Field
	TrackedWords Field // numbers that follow a snapshot's first
	Recovers     []RecoverOp
	Calls        map[byte]CallShape // by bytecode
}

// A CallShape says what a bytecode leaves on the stack above the function that it calls, beside "this".
type CallShape uint8

const (
	PlainCall      CallShape = iota + 1 // as many arguments as its operand says
	Construct                           // those and new.target
	FunCall                             // f.call(x, ...): one fewer, as x becomes "this"
	ForwardingCall                      // f.apply(x, arguments): as many as the caller was given
	Getter                              // nothing
	Setter                              // the value
)

// inlinable has the bytecodes of vm/Opcodes.h at which Ion can inline a call.
var inlinable = map[CallShape][]string{
	PlainCall:      {"Call", "CallContent", "CallIter", "CallContentIter", "CallIgnoresRv"},
	Construct:      {"New", "NewContent", "SuperCall"},
	FunCall:        {"FunCall"},
	ForwardingCall: {"FunApply"},
	Getter:         {"GetProp", "CallProp", "GetElem", "CallElem", "Length"},
	Setter:         {"SetProp", "StrictSetProp", "SetName", "StrictSetName", "SetGName", "StrictSetGName"},
}

func (r rows) addSnapshots() {
	const (
		reader = "js::jit::SnapshotReader."
		ops78  = "GetProp=70 CallProp GetElem CallElem Length SetProp StrictSetProp Call=115 CallIter FunApply FunCall CallIgnoresRv " +
			"New=130 SuperCall SetName=194 StrictSetName SetGName StrictSetGName"
		ops102 = "GetProp=72 GetElem Call=111 CallIter CallIgnoresRv New=123 SuperCall"
		ops115 = "GetProp=72 GetElem Call=112 CallContent CallIter CallContentIter CallIgnoresRv New=126 NewContent SuperCall"
		ops140 = "GetProp=76 GetElem Call=117 CallContent CallIter CallContentIter CallIgnoresRv New=131 NewContent SuperCall"
	)
	t, s := r.column.Of, &r.Snapshot
	r.add(&s.CountShift, t(1, 0, 0, 0, 0), "snapshot.countShift")
	r.add(&s.ModeBits, t(0, 4, 4, 4, 4), "snapshot.modeBits")
	r.constant(&s.FunCallMode, t(none, 3, 4, 5, 6), "js::jit::ResumeMode::InlinedFunCall")
	r.constant(&s.AccessorMode, t(none, 4, 5, 6, 7), "js::jit::ResumeMode::InlinedAccessor")
	r.add(&s.TrackedWords, t(0), reader+"pcOpcode_", r.ifMember(reader+"pcOpcode_", DebugTrackedWords), r.ifMember(reader+"reader_", 0))
	r.enum("JSOp", fields.Pick(r.column, ops78, ops102, ops115, ops140, ops140), s.numberCalls)
	s.Recovers = fields.Pick(r.column, recovers78, recovers102, recovers115, recovers140, recovers153)
	r.enum("js::jit::RInstruction::Opcode", "", s.numberRecovers)
}

func (s *Snapshot) numberCalls(numbers map[string]uint64) bool {
	s.Calls = map[byte]CallShape{}
	for shape, names := range inlinable {
		for _, name := range names {
			if n, ok := numbers[name]; ok && n <= math.MaxUint8 {
				s.Calls[byte(n)] = shape
			}
		}
	}
	return true
}

// numberRecovers leaves the instructions that the table lacks without a name.
func (s *Snapshot) numberRecovers(numbers map[string]uint64) bool {
	known := s.Recovers
	s.Recovers = make([]RecoverOp, len(numbers))
	for _, op := range known {
		if n, ok := numbers["Recover_"+op.Name]; ok && n < uint64(len(s.Recovers)) {
			s.Recovers[n] = op
		}
	}
	return true
}
