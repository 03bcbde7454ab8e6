package spidermonkey

import (
	"debug/elf"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/object/debuginfo"
)

// standInTypes compiles the types in testdata.
func standInTypes(t *testing.T, flags ...string) *debuginfo.Types {
	t.Helper()
	path := filepath.Join(t.TempDir(), "types")
	flags = append(flags, "-g", "-fno-eliminate-unused-debug-types", "-shared", "-nostdlib", "-o", path, "testdata/js/src/JSScript.cpp")
	if out, err := exec.Command("g++", flags...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	sections := map[string][]byte{}
	for _, section := range file.Sections {
		if sections[section.Name], err = section.Data(); err != nil && section.Type != elf.SHT_NOBITS {
			t.Fatal(err)
		}
	}
	return debuginfo.New(func(name string, _ int) []byte { return sections[name] }, nil).Types(engineDirectory, engineFiles...)
}

func TestDWARFAloneGivesTheMeasuredTable(t *testing.T) {
	types, want := standInTypes(t), layout102
	var got layout // but for what types cannot show:
	got.function.boundFlag, got.text.length = want.function.boundFlag, want.text.length
	got.notes.relative, got.snapshot.modeBits = true, want.snapshot.modeBits
	got.values.object.typeHops = want.values.object.typeHops
	for _, field := range got.dwarfFields() {
		if !field.fill(types) {
			t.Errorf("%s is lacking", field.name)
		}
	}
	parts := func(l layout) []any {
		l.snapshot.recovers = nil // the stand-in has only a few
		return []any{l.frames, l.code, l.function, l.script, l.text, l.notes, l.baseline, l.ion, l.interp, l.snapshot, l.values}
	}
	for i, part := range parts(got) {
		if !reflect.DeepEqual(part, parts(want)[i]) {
			t.Errorf("got  %#v\nwant %#v", part, parts(want)[i])
		}
	}
}

func TestDWARFOverrulesTheTableOfADebugBuild(t *testing.T) {
	d := derive(standInTypes(t, "-DDEBUG"), 102)
	want := layout102.script
	for _, moved := range []*addr{&want.filename.box, &want.display.box, &want.baselineScript, &want.ionScript} {
		*moved += wordSize
	}
	if d.layout.script != want || d.shortfall() != "" {
		t.Errorf("got %+v, lacking %v; want %+v", d.layout.script, d.lacking, want)
	}
	if d.layout.snapshot.trackedWords != 5 {
		t.Errorf("snapshots have %d more numbers, want 5", d.layout.snapshot.trackedWords)
	}
	var names []string
	for _, op := range d.layout.snapshot.recovers {
		names = append(names, op.name)
	}
	if want := []string{"ResumePoint", "", "BitNot"}; !slices.Equal(names, want) {
		t.Errorf("the recover instructions are %q, want %q", names, want)
	}
}

func TestDWARFOfALaterVersionSaysWhatItLacks(t *testing.T) {
	d := derive(standInTypes(t, "-DCHAINED", "-DinsnSize_=renamed", "-DColSpan=Novel"), 999)
	if frames := d.layout.frames; !frames.chained || frames.argcShift != 7 {
		t.Errorf("got %+v", frames)
	}
	if want := "lacks js::jit::JitCode.insnSize_, js::SrcNoteType:"; !strings.Contains(d.shortfall(), want) {
		t.Errorf("%q does not say %q", d.shortfall(), want)
	}
	if d := derive(standInTypes(t, "-DFrameType=Other"), 999); d != nil {
		t.Errorf("types without frames give %+v", d)
	}
}

func TestDWARFNeedNotDescribeWhatIsNeverConstructed(t *testing.T) {
	d := derive(standInTypes(t, "-DCHAINED", "-DCommonFrameLayout=A", "-DInterpreterFrame=B"), 999)
	if !d.layout.frames.chained || d.layout.interp.frame != interp153.frame || d.layout.values == (valueLayout{}) || d.shortfall() != "" {
		t.Errorf("got %+v, and %q", d.layout, d.shortfall())
	}
	if !slices.Contains(d.lacking, "js::InterpreterFrame.script_") {
		t.Errorf("only %v are said to be lacking", d.lacking)
	}
}
