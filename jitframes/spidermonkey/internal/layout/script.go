package layout

import fields "github.com/jitbt/jitbt/internal/layout"

// Function describes JSFunction.
type Function struct {
	Flags, Formals Field // u16
	Script         Field
	Name           Field // an atom, which may be boxed or absent
	BoundFlag      Field // zero where bound functions are not functions
}

// Script describes JSScript and what hangs off it.
type Script struct {
	Function, SourceObject, SharedData Field
	FirstLine, FirstColumn             Field // u32
	SourceStart                        Field // u32, which the end follows: where in the source that line and column are
	JitScript                          Field // holds a JitScript only while its tag bits are clear

	Source            Field    // in ScriptSourceObject
	Filename, Display Optional // in ScriptSource: UTF-8, and the UTF-16 name set by a sourceURL comment

	// The text is a variant in ScriptSource: a box, the length of what is compressed in it, and a byte that says which.
	TextBox, TextLength, TextForm Field

	ImmutableData        Field // in the shared data
	NotesEnd, CodeLength Field // u32, in ImmutableScriptData
	Bytecode             Field // likewise; the source notes follow it

	BaselineScript, IonScript Field // in JitScript
}

// Optional locates a pointer to a shared string that may be absent.
type Optional struct {
	Box     Field
	Present Field // a bool; zero when a null box says so instead
}

// Text describes JSString and the boxes of shared strings.
type Text struct {
	Length                             Field // u32
	Chars                              Field
	LinearFlag, InlineFlag, Latin1Flag Field
	BoxChars, BoxLength                Field
}

// A source note is one byte, a type above a step in the bytecode, and then its
// operands. A note with its top bit set is only a longer step.
const NoteLongStep, NoteTypeShift = 0x80, 4

// Notes describes source notes.
type Notes struct {
	Terminator byte
	Types      [8]NoteType
	Relative   bool // a line that is set counts from the script's first, and the first line's columns from its column
	Origin     int  // the number of a line's first column
}

// A NoteType says what a note does to the line. SetsLine takes the first operand. Any other
// operand is the column on a new line, or else a step along the same line.
type NoteType struct {
	AddsLine, SetsLine bool
	Operands           int
}

var noteTypes = map[string]NoteType{
	"Null": {}, "AssignOp": {}, "Breakpoint": {}, "StepSep": {}, "BreakpointStepSep": {}, "Unused7": {}, "LastGettable": {},
	"ColSpan": {Operands: 1},
	"NewLine": {AddsLine: true}, "NewLineColumn": {AddsLine: true, Operands: 1},
	"SetLine": {SetsLine: true, Operands: 1}, "SetLineColumn": {SetsLine: true, Operands: 2},
}

func (r rows) addScripts() {
	const script, source, data = "js::BaseScript.", "js::ScriptSource.", "js::ImmutableScriptData"
	const box = "js::SharedImmutableStringsCache::StringBox."
	t, d, f, s := r.column.Of, r.dwarf, &r.Function, &r.Script
	counts := r.slot("JSFunction::FlagsAndArgCountSlot")
	r.add(&f.Flags, t(34, 24, 24, 24, 24), "JSFunction.flags_", d.Offset("JSFunction.flags_"), counts)
	r.add(&f.Formals, t(32, 26, 26, 26, 26), "JSFunction.nargs_", d.Offset("JSFunction.nargs_"), counts.Plus(2))
	r.add(&f.Script, t(48, 40, 40, 40, 40), "JSFunction.script_", d.Offset("JSFunction.u.scripted.s.script_"), r.slot("JSFunction::NativeJitInfoOrInterpretedScriptSlot"))
	r.add(&f.Name, t(56, 48, 48, 48, 48), "JSFunction.atom_", d.Offset("JSFunction.atom_"), r.slot("JSFunction::AtomSlot"))
	r.add(&f.BoundFlag, t(1<<8, 1<<8, 0, 0, 0), "js::FunctionFlags::BOUND_FUN")

	r.offset(&s.Function, t(8, 16, 16, 16, 16), script+"function_", script+"functionOrGlobal_")
	r.offset(&s.SourceObject, t(16, 24, 24, 24, 24), script+"sourceObject_")
	r.offset(&s.FirstLine, t(40, 48, 48, 48, 48), script+"extent_.lineno")
	r.offset(&s.FirstColumn, t(44, 52, 52, 52, 52), script+"extent_.column")
	r.offset(&s.SourceStart, t(24, 32, 32, 32, 32), script+"extent_.sourceStart")
	r.offset(&s.SharedData, t(64, 72, 72, 72, 72), script+"sharedData_")
	r.offset(&s.JitScript, t(72, 8, 8, 8, 8), script+"warmUpData_")
	r.add(&s.Source, t(32, 24, 24, 24, 32), "js::ScriptSourceObject::SOURCE_SLOT", r.slot("js::ScriptSourceObject::SOURCE_SLOT"))
	r.optional(&s.Filename, t(88, 112, 104, 104, 104), t(96, 0, 0, 0, 0), source+"filename_", ".box_")
	r.optional(&s.Display, t(136, 128, 128, 128, 128), t(144, 0, 0, 0, 0), source+"displayURL_", ".string_.box_")
	r.add(&s.TextBox, t(16, 8, 8, 8, 8), source+"data.raw")
	r.add(&s.TextLength, t(24, 16, 16, 16, 16), source+"data.uncompressedLength")
	r.add(&s.TextForm, t(32, 24, 24, 24, 24), source+"data.tag")
	r.offset(&s.ImmutableData, t(8), "js::SharedImmutableScriptData.isd_", "js::RuntimeScriptData.isd_")
	r.offset(&s.NotesEnd, t(0), data+".optArrayOffset_")
	r.offset(&s.CodeLength, t(4), data+".codeLength_")
	r.add(&s.Bytecode, t(33), data, d.Size(data).Plus(1)) // after a byte of flags
	r.offset(&s.BaselineScript, t(128, 112, 104, 40, 40), "js::jit::JitScript.baselineScript_")
	r.offset(&s.IonScript, t(136, 120, 112, 48, 48), "js::jit::JitScript.ionScript_")

	stringFlag := func(f *Field, fromTable Field, name string) {
		r.constant(f, fromTable, "JSString::"+name, "js::StringFlags::"+name, "JS::shadow::String::"+name)
	}
	r.add(&r.Text.Length, t(4), "JSString.length")
	r.offset(&r.Text.Chars, t(8), "JSString.d")
	stringFlag(&r.Text.LinearFlag, t(1<<4), "LINEAR_BIT")
	stringFlag(&r.Text.InlineFlag, t(1<<6), "INLINE_CHARS_BIT")
	stringFlag(&r.Text.Latin1Flag, t(1<<9, 1<<9, 1<<9, 1<<10, 1<<10), "LATIN1_CHARS_BIT")
	r.offset(&r.Text.BoxChars, t(0), box+"chars_")
	r.offset(&r.Text.BoxLength, t(8), box+"length_")

	const notes78, notes140 = "Null ColSpan=2 NewLine SetLine", "ColSpan NewLine NewLineColumn SetLine SetLineColumn"
	r.Notes.Relative = fields.Pick(r.column, false, true, true, true, true)
	r.Notes.Origin = fields.Pick(r.column, 0, 0, 0, 1, 1)
	r.enum("js::SrcNoteType", fields.Pick(r.column, notes78, notes78, notes78, notes140, notes140), r.Notes.number)
}

// optional is the rows of a member that is a shared string, or a Maybe of one.
func (r rows) optional(o *Optional, box, present Field, member, boxPath string) {
	inner, described := r.dwarf.Offset("js::SharedImmutableString.box_").Lookup()
	outer, exists := r.dwarf.Offset(member).Lookup()
	r.add(&o.Box, box, member+boxPath, r.dwarf.Offset(member+boxPath), fields.FromDWARF.GivesIf(outer+inner, exists && described))
	r.add(&o.Present, present, member+".mIsSome", r.dwarf.Offset(member+".mIsSome"), r.ifMember(member+boxPath, 0))
}

// number refuses a note that it does not know, since its operands would be misread.
func (l *Notes) number(numbers map[string]uint64) bool {
	notes := Notes{Terminator: NoteLongStep, Relative: l.Relative, Origin: l.Origin}
	for name, n := range numbers {
		if n >= uint64(len(notes.Types)) {
			continue
		}
		kind, ok := noteTypes[name]
		if !ok {
			return false
		}
		if notes.Types[n] = kind; name == "Null" {
			notes.Terminator = byte(n << NoteTypeShift)
		} else if name == "NewLineColumn" {
			notes.Origin = 1
		}
	}
	*l = notes
	return true
}
