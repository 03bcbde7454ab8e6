package layout

import (
	"errors"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestMissingFieldFailsTheReaderByName(t *testing.T) {
	var set Set
	var f Field
	set.Add(&f, "Script.name", DWARF{}.Offset("Script.name_"), TableFor(3, 1, 2).Of(8).Plus(8))
	var r target.Reader
	f.At(&r, 0x1000)
	var missing *MissingError
	if !errors.As(r.Err(), &missing) || missing.Name != "Script.name" {
		t.Errorf("the reader has %v", r.Err())
	}
	if f.Is(0) || Require(Probe.Gives(0), f) == nil {
		t.Error("a missing field passes for zero")
	}

	f.Fill(Probe.Gives(16))
	r.Reset()
	if at := f.At(&r, 0x1000); at != 0x1010 || r.Err() != nil {
		t.Errorf("after a probe: %v, %v", at, r.Err())
	}
}

func TestTablePicksAColumn(t *testing.T) {
	table := TableFor("b", "a", "b", "c")
	if !table.Of(1, 0, 3).Is(0) || !table.Of(7).Is(7) || Pick(table, "x", "y", "z") != "y" {
		t.Error("the wrong column was picked")
	}
	if table.Of(1, None, 3).Known() || TableFor("c", "a", "b", "c").Of(1, 2).Known() {
		t.Error("a gap in a row has a value")
	}
}

func TestDescribeGroupsByOriginAndClass(t *testing.T) {
	var set Set
	var f [5]Field
	table := TableFor(1, 1)
	set.Add(&f[0], "Code.size", table.Of(8))
	set.Add(&f[1], "Frame::pc")
	set.Add(&f[2], "slot size", Field{}, table.Of(4), Probe.Gives(8))
	set.Add(&f[3], "Code.start", table.Of(16))
	set.Add(&f[4], "Code.flags")
	f[4].Fill(Probe.Gives(24))
	want := []string{"from the table of version 1: Code.{size, start}, slot size", "from probes: Code.flags", "missing: Frame::pc"}
	if got := set.Describe(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReplacedFieldKeepsItsNameInTheSet(t *testing.T) {
	var set Set
	var f Field
	set.Add(&f, "Code.size")
	if f = Probe.Gives(8); !slices.Equal(set.Describe(), []string{"from probes: Code.size"}) {
		t.Errorf("got %q", set.Describe())
	}
}
