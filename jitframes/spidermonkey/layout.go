package spidermonkey

// A layout holds everything that differs between versions of the engine.
// Numbers are byte offsets unless they say otherwise. A part that is zero is not
// known for the version.
type layout struct {
	doubts
	frames   frameLayout
	code     codeLayout
	function functionLayout
	script   scriptLayout
	text     textLayout
	notes    noteLayout
	baseline baselineLayout
	ion      ionLayout
	snapshot snapshotLayout
	interp   interpLayout
	values   valueLayout
	wasm     wasmLayout
}

// codeLayout describes JitCode.
type codeLayout struct {
	pointerGap addr // from the pointer to the JitCode up to the first instruction
	start      addr
	size       addr // u32
	kind       addr // the top three bits of a byte
	flags      addr // a byte whose lowest bit says that the code was invalidated
}

// functionLayout describes JSFunction.
type functionLayout struct {
	flags   addr // u16
	formals addr // u16
	script  addr
	name    addr // an atom, which may be boxed or absent
	// boundFlag marks a bound function; zero where those are not functions.
	boundFlag uint16
}

// scriptLayout describes JSScript and what hangs off it.
type scriptLayout struct {
	function     addr
	sourceObject addr
	firstLine    addr // u32
	sharedData   addr
	jitScript    addr // holds a JitScript only while its tag bits are clear

	source   addr     // in ScriptSourceObject
	filename optional // in ScriptSource: UTF-8
	display  optional // in ScriptSource: the UTF-16 name set by a sourceURL comment

	immutableData addr // in the shared data
	notesEnd      addr // u32, in ImmutableScriptData
	codeLength    addr // u32, likewise
	bytecode      addr // likewise; the source notes follow it

	baselineScript addr // in JitScript
	ionScript      addr // likewise
}

// optional locates a pointer to a shared string that may be absent.
type optional struct {
	box     addr
	present addr // a bool; zero when a null box says so instead
}

// textLayout describes JSString and the boxes of shared strings.
type textLayout struct {
	length                             addr // u32
	chars                              addr
	linearFlag, inlineFlag, latin1Flag uint32

	boxChars, boxLength addr
}

// baselineLayout describes BaselineFrame and BaselineScript.
type baselineLayout struct {
	frameSize     addr
	interpreterPC addr // in BaselineFrame

	method  addr
	returns addr // two u32: where the table of return addresses starts and ends
}

// ionLayout describes IonScript. It opens with u32 offsets to its tables, each
// of which ends where the next begins.
type ionLayout struct {
	constants, osiIndex, safepointIndex, safepoints, snapshots, values, recovers addr

	method    addr
	frameSize addr // u32
}
