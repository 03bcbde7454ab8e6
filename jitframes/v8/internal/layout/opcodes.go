package layout

import (
	"slices"

	"github.com/jitbt/jitbt/internal/layout"
)

// An OpRole is what an opcode of a translation means to us.
type OpRole uint8

const (
	OpBegin OpRole = iota
	OpMatchBasis
	OpFeedback

	OpScriptFrame    // bytecode offset, function's literal
	OpBuiltinFrame   // an inlined builtin such as map: continuation, function's literal
	OpWasmFrame      // offset in the body, function's literal
	OpArgumentsFrame // the next frame's actual arguments, if they differ in number from its parameters
	OpStubFrame

	OpLiteral
	OpTaggedSlot
	OpInt32Slot
	OpUint32Slot
	OpBoolSlot
	OpDoubleSlot
	OpOptimizedOut
	OpCapturedObject // was never allocated; so many values follow as its fields
	OpConcatenation  // likewise, of the two strings that follow
	OpOtherValue
)

func (r OpRole) IsFrame() bool { return OpScriptFrame <= r && r <= OpStubFrame }
func (r OpRole) IsValue() bool { return r >= OpLiteral }

// An Opcode describes one value of an opcode byte.
type Opcode struct {
	Role     OpRole
	Operands int
}

// opcodeRows is from deoptimizer/translation-opcode.h. An opcode that is not
// listed is a value with one operand, in a register or of a type that is not shown.
var opcodeRows = []struct {
	role     OpRole
	operands int
	numbers  [len(Versions)]int
}{
	{OpBegin, 3, [...]int{2, 12, 14, 14}},               // BEGIN_WITHOUT_FEEDBACK
	{OpBegin, 3, [...]int{3, 13, 15, 15}},               // BEGIN_WITH_FEEDBACK
	{OpMatchBasis, 1, [...]int{35, 39, 44, 44}},         // MATCH_PREVIOUS_TRANSLATION
	{OpFeedback, 2, [...]int{34, 38, 43, 43}},           // UPDATE_FEEDBACK
	{OpScriptFrame, 5, [...]int{23, 0, none, none}},     // INTERPRETED_FRAME_WITH_RETURN
	{OpScriptFrame, 3, [...]int{24, 1, none, none}},     // INTERPRETED_FRAME_WITHOUT_RETURN
	{OpScriptFrame, 6, [...]int{none, none, 0, 0}},      // INTERPRETED_FRAME_WITH_RETURN
	{OpScriptFrame, 4, [...]int{none, none, 1, 1}},      // INTERPRETED_FRAME_WITHOUT_RETURN
	{OpBuiltinFrame, 3, [...]int{25, 2, 2, 2}},          // JAVASCRIPT_BUILTIN_CONTINUATION_FRAME
	{OpBuiltinFrame, 3, [...]int{26, 3, 3, 3}},          // JAVASCRIPT_BUILTIN_CONTINUATION_WITH_CATCH_FRAME
	{OpWasmFrame, 3, [...]int{none, 8, 8, 8}},           // WASM_INLINED_INTO_JS_FRAME
	{OpArgumentsFrame, 2, [...]int{14, 9, none, none}},  // INLINED_EXTRA_ARGUMENTS
	{OpArgumentsFrame, 3, [...]int{none, none, 10, 10}}, // INLINED_EXTRA_ARGUMENTS
	{OpStubFrame, 3, [...]int{6, 6, 6, 6}},              // BUILTIN_CONTINUATION_FRAME
	{OpStubFrame, 3, [...]int{8, none, none, none}},     // CONSTRUCT_STUB_FRAME
	{OpStubFrame, 4, [...]int{27, 7, 7, 7}},             // JS_TO_WASM_BUILTIN_CONTINUATION_FRAME
	{OpStubFrame, 2, [...]int{none, 4, 4, 4}},           // CONSTRUCT_CREATE_STUB_FRAME
	{OpStubFrame, 1, [...]int{none, 5, 5, 5}},           // CONSTRUCT_INVOKE_STUB_FRAME
	{OpStubFrame, 3, [...]int{none, none, 9, 9}},        // LIFTOFF_FRAME
	{OpLiteral, 1, [...]int{29, 33, 38, 38}},            // LITERAL
	{OpTaggedSlot, 1, [...]int{31, 35, 40, 40}},         // TAGGED_STACK_SLOT
	{OpInt32Slot, 1, [...]int{16, 25, 30, 30}},          // INT32_STACK_SLOT
	{OpUint32Slot, 1, [...]int{33, 37, 42, 42}},         // UINT32_STACK_SLOT
	{OpBoolSlot, 1, [...]int{5, 15, 17, 17}},            // BOOL_STACK_SLOT
	{OpDoubleSlot, 1, [...]int{10, 18, 21, 21}},         // DOUBLE_STACK_SLOT
	{OpOptimizedOut, 0, [...]int{28, 32, 37, 37}},       // OPTIMIZED_OUT
	{OpCapturedObject, 1, [...]int{7, 16, 18, 18}},      // CAPTURED_OBJECT
	{OpConcatenation, 0, [...]int{none, none, 19, 19}},  // STRING_CONCAT
	{OpOtherValue, 0, [...]int{1, 11, 12, 12}},          // ARGUMENTS_LENGTH
	{OpOtherValue, 0, [...]int{none, none, 13, 13}},     // REST_LENGTH
}

// opcodes returns a version's opcodes by their numbers. It is empty without a table.
func opcodes(table layout.Table) []Opcode {
	all := slices.Repeat([]Opcode{{OpOtherValue, 1}}, layout.Pick(table, 36, 40, 45, 45))
	for _, row := range opcodeRows {
		if number, known := table.Of(row.numbers[:]...).Lookup(); known {
			all[number] = Opcode{row.role, row.operands}
		}
	}
	return all
}
