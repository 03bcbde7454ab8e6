package layout

import (
	"debug/elf"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
)

// standInTypes compiles the types in testdata.
func standInTypes(t *testing.T, flags ...string) *debuginfo.Types {
	t.Helper()
	path := filepath.Join(t.TempDir(), "types")
	flags = append(flags, "-g", "-fno-eliminate-unused-debug-types", "-shared", "-nostdlib", "-o", path, "../../testdata/js/src/JSScript.cpp")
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
	return debuginfo.New(func(name string, _ int) []byte { return sections[name] }, nil).Types(SourceDirectory, SourceFiles...)
}

// diff compares the values of fields, wherever they came from.
func diff(want, got any) string {
	values := cmp.Transformer("value", func(f Field) string { return fmt.Sprint(f.Lookup()) })
	return cmp.Diff(want, got, values, cmpopts.IgnoreTypes(fields.Set{}), cmpopts.IgnoreUnexported(Layout{}), cmp.AllowUnexported(Path{}))
}

func TestTablesLackNothing(t *testing.T) {
	for _, version := range Versions {
		if missing := For(version).Names(""); missing != nil {
			t.Errorf("version %d lacks %v", version, missing)
		}
	}
}

func TestProbedVersionNamesWhatIsMissing(t *testing.T) {
	l := For(130)
	status := strings.Join(l.Describe(), "\n")
	borrowed, missing, _ := strings.Cut(status, "\nmissing: ")
	if !strings.HasPrefix(borrowed, "from the table of version 140: ") || !strings.Contains(borrowed, "insnSize_") || !strings.Contains(missing, "HasRest") {
		t.Errorf("got %s", status)
	}
	if err := fields.Require(l.WasmCandidates[0].File.Field); err == nil || !strings.Contains(err.Error(), "wasm.file") {
		t.Errorf("got %v", err)
	}
}

func TestDWARFAloneGivesTheMeasuredTable(t *testing.T) {
	got, want := FromDWARF(102, standInTypes(t)), For(102)
	got.Snapshot.Recovers, want.Snapshot.Recovers = nil, nil // the stand-in has only a few
	if diff := diff(want, got); diff != "" || got.lacking != nil {
		t.Errorf("%v are lacking\n%s", got.lacking, diff)
	}
}

func TestDWARFOverrulesTheTableOfADebugBuild(t *testing.T) {
	got, want := FromDWARF(102, standInTypes(t, "-DDEBUG")), For(102).Script
	for _, moved := range []*Field{&want.Filename.Box, &want.Display.Box, &want.BaselineScript, &want.IonScript} {
		*moved = moved.Plus(8)
	}
	if diff := diff(want, got.Script); diff != "" || got.Limitation("102") != "" {
		t.Errorf("%v are lacking\n%s", got.lacking, diff)
	}
	if !got.Snapshot.TrackedWords.Is(5) {
		t.Errorf("snapshots have %v more numbers, want 5", got.Snapshot.TrackedWords)
	}
	var names []string
	for _, op := range got.Snapshot.Recovers {
		names = append(names, op.Name)
	}
	if want := []string{"ResumePoint", "", "BitNot"}; !slices.Equal(names, want) {
		t.Errorf("the recover instructions are %q, want %q", names, want)
	}
}

func TestDWARFOfALaterVersionSaysWhatItLacks(t *testing.T) {
	l := FromDWARF(999, standInTypes(t, "-DCHAINED", "-DinsnSize_=renamed", "-DColSpan=Novel"))
	if !l.Frames.Chained || !l.Frames.ArgcShift.Is(7) || l.Values.RestFlag.Known() {
		t.Errorf("got %+v and %+v", l.Frames, l.Values)
	}
	if want := "lacks js::jit::JitCode.insnSize_, js::SrcNoteType:"; !strings.Contains(l.Limitation("999"), want) {
		t.Errorf("%q does not say %q", l.Limitation("999"), want)
	}
	if l := FromDWARF(999, standInTypes(t, "-DFrameType=Other")); l != nil {
		t.Errorf("types without frames give %+v", l)
	}
}

func TestDWARFNeedNotDescribeWhatIsNeverConstructed(t *testing.T) {
	l := FromDWARF(999, standInTypes(t, "-DCHAINED", "-DCommonFrameLayout=A", "-DInterpreterFrame=B"))
	if !l.Frames.Chained || l.Interp.Argv != For(153).Interp.Argv || !l.Values.RestFlag.Known() || l.Limitation("999") != "" {
		t.Errorf("got %+v, and %q", l, l.Limitation("999"))
	}
	if !slices.Contains(l.lacking, "js::InterpreterFrame.script_") {
		t.Errorf("only %v are said to be lacking", l.lacking)
	}
}
