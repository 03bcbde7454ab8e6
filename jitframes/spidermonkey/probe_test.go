package spidermonkey

import (
	"testing"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"pgregory.net/rapid"
)

// probeAs reads a function of an image as an engine of some version would be read.
func probeAs(t *rapid.T, m *image, major int, f compiled) (*view, *heap.Callee) {
	v := m.viewWith(layout.For(major))
	c, err := v.heap.Callee(f.token)
	if err != nil {
		t.Fatal(err)
	}
	return v, c
}

func TestProbingFindsFieldsThatMoved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		offset := func(label string, low, high int) addr {
			return wordSize * addr(rapid.IntRange(low, high).Draw(t, label))
		}
		built := layout.For(102)
		built.Script.Source.Fill(layout.Probed(offset("source", 3, 7)))
		built.Script.Filename.Box.Fill(layout.Probed(offset("filename", 1, 25)))
		built.Script.BaselineScript.Fill(layout.Probed(offset("baselineScript", 0, 25)))
		built.Script.IonScript.Fill(layout.Probed(n(built.Script.BaselineScript) + wordSize))
		built.Ion.Method.Fill(layout.Probed(offset("method", 6, 10)))
		m := newImage(built)
		f := m.function("leaf", 10, rapid.SampledFrom([]string{"baseline", "ion"}).Draw(t, "tier"))
		other := m.function("other", 20, "baseline")

		v, c := probeAs(t, m, rapid.SampledFrom([]int{102, 110, 130}).Draw(t, "version"), f)
		if code := v.code.BlockAt(f.returnTo); code == nil || code.Class != jitcode.Baseline && code.Class != jitcode.Ion || !v.heap.CompiledFor(c, code) {
			t.Fatalf("the function's code was not found: %+v", code)
		}
		var call unwind.Call
		if v.heap.Describe(&call, c); call.File != "app.js" {
			t.Fatalf("file %q, %v", call.File, call.Doubts)
		}
		if v.heap.CompiledFor(c, v.code.BlockAt(other.returnTo)) {
			t.Fatal("another function's code was accepted")
		}
	})
}

func TestProbedNameIsRightOrUnknown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		built, bit := layout.For(102), rapid.IntRange(9, 14).Draw(t, "Latin-1 bit")
		built.Text.Latin1Flag.Fill(layout.Probed(1 << bit))
		want := rapid.StringMatching(`[a-zé漢]{1,9}`).Draw(t, "name")
		m := newImage(built)
		v, c := probeAs(t, m, 120, m.function(want, 10, "baseline"))
		if name, err := v.heap.NameOf(c.Function); name != want && (err == nil || bit <= 10) {
			t.Fatalf("name %q, %v", name, err)
		}
	})
}

func TestProbedLinesNeedTheScriptsExtent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newImage(layout.For(102))
		f := m.function("leaf", 10, "baseline")
		_, c := probeAs(t, m, 120, f)
		extent := rapid.SliceOfN(rapid.Uint32Range(0, 4), 4, 4).Draw(t, "extent")
		m.put32(c.Script+n(layout.For(102).Script.FirstLine)-16, extent...)

		// The function's notes start two new lines.
		sound := extent[2] <= extent[0] && extent[0] < extent[1] && extent[1] <= extent[3] && extent[3]-extent[2] >= 2
		v, c := probeAs(t, m, 120, f)
		var call, other unwind.Call
		if place := v.heap.SetLine(&call, c, callBytecode, nil); sound && call.Line != 11 || !sound && place.Known {
			t.Fatalf("line %d, %v", call.Line, call.Doubts)
		}
		// The versions around this one write notes in another way.
		v, c = probeAs(t, m, 150, f)
		if v.heap.SetLine(&other, c, callBytecode, nil).Known {
			t.Fatalf("notes of the wrong format gave line %d", other.Line)
		}
	})
}

// A debug build has more numbers in a snapshot, which must not pass for operands.
func TestProbingTellsTheSnapshotsOfADebugBuild(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newImage(layout.For(102))
		f := m.function("leaf", 10, "ion")
		want := rapid.SliceOfN(rapid.Uint32Range(0, 3), 3, 9).Draw(t, "operands")
		snapshots := compact(0)
		debug := rapid.Bool().Draw(t, "debug")
		if debug {
			snapshots = append(snapshots, compact(rapid.SliceOfN(rapid.Uint32Range(0, 3), 5, 5).Draw(t, "tracked")...)...)
		}
		if snapshots = append(snapshots, compact(want...)...); debug {
			snapshots = append(snapshots, 0x05)
		}
		ion := m.view().code.BlockAt(f.returnTo).IonScript
		const start, values, recovers = 152, 8, 8
		end := start + uint32(len(snapshots))
		m.put32(ion+n(layout.For(102).Ion.Snapshots), start, end, end+values, end+values+recovers)
		m.write(ion+start, snapshots...)
		m.write(ion+addr(end+values), compact(1, 0, callBytecode<<4, uint32(len(want)))...)
		header := m.call(byIon, 0, f.token, 0)

		v, _ := probeAs(t, m, 102, f)
		calls := v.calls(frame{code: v.code.BlockAt(f.returnTo), header: header, resume: f.returnTo}, site{})
		if tracked := v.Layout.Snapshot.TrackedWords; calls[0].Line != 11 || !tracked.Is(map[bool]int{true: 5}[debug]) {
			t.Fatalf("calls %+v, with %+v", calls, tracked)
		}
	})
}
