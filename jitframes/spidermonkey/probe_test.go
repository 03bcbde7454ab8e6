package spidermonkey

import (
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"pgregory.net/rapid"
)

// probeAs reads a function of an image as an engine of some version would be read.
func probeAs(t *rapid.T, m *image, major int, f compiled) (*view, *callee) {
	v := newView(m, target.NewMemory(m.read), layoutFor(major))
	c, err := v.callee(f.token)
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
		built := layout102
		built.script.source = offset("source", 3, 7)
		built.script.filename = optional{box: offset("filename", 1, 25)}
		built.script.baselineScript = offset("baselineScript", 0, 25)
		built.script.ionScript = built.script.baselineScript + wordSize
		built.ion.method = offset("method", 6, 10)
		m := newImage(&built)
		f := m.function("leaf", 10, rapid.SampledFrom([]string{tierBaseline, tierIon}).Draw(t, "tier"))
		other := m.function("other", 20, tierBaseline)

		v, c := probeAs(t, m, rapid.SampledFrom([]int{102, 110, 130}).Draw(t, "version"), f)
		if code := v.blockAt(f.returnTo); code == nil || code.class != baselineCode && code.class != ionCode || !v.compiledFor(c.script, code) {
			t.Fatalf("the function's code was not found: %+v", code)
		}
		if file, err := v.fileOf(c.script); file != "app.js" {
			t.Fatalf("file %q, %v", file, err)
		}
		if v.compiledFor(c.script, v.blockAt(other.returnTo)) {
			t.Fatal("another function's code was accepted")
		}
	})
}

func TestProbedNameIsRightOrUnknown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		built, bit := layout102, rapid.IntRange(9, 14).Draw(t, "Latin-1 bit")
		built.text.latin1Flag = 1 << bit
		built.text.linearFlag |= atomFlag
		want := rapid.StringMatching(`[a-zé漢]{1,9}`).Draw(t, "name")
		m := newImage(&built)
		v, c := probeAs(t, m, 120, m.function(want, 10, tierBaseline))
		if name, err := v.nameOf(c); name != want && (err == nil || bit <= 10) {
			t.Fatalf("name %q, %v", name, err)
		}
	})
}

func TestProbedLinesNeedTheScriptsExtent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newImage(&layout102)
		f := m.function("leaf", 10, tierBaseline)
		_, c := probeAs(t, m, 120, f)
		extent := rapid.SliceOfN(rapid.Uint32Range(0, 4), 4, 4).Draw(t, "extent")
		m.put32(c.script.at+layout102.script.firstLine-extentSize, extent...)

		// The function's notes start two new lines.
		sound := extent[2] <= extent[0] && extent[0] < extent[1] && extent[1] <= extent[3] && extent[3]-extent[2] >= 2
		v, c := probeAs(t, m, 120, f)
		if line, err := v.lineAt(c.script, callBytecode); sound && line != 11 || !sound && err == nil {
			t.Fatalf("line %d, %v", line, err)
		}
		// The versions around this one write notes in another way.
		v, c = probeAs(t, m, 150, f)
		if line, err := v.lineAt(c.script, callBytecode); err == nil {
			t.Fatalf("notes of the wrong format gave line %d", line)
		}
	})
}

// A debug build has more numbers in a snapshot, which must not pass for operands.
func TestProbingTellsTheSnapshotsOfADebugBuild(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newImage(&layout102)
		f := m.function("leaf", 10, tierIon)
		want := rapid.SliceOfN(rapid.Uint32Range(0, 3), 3, 9).Draw(t, "operands")
		snapshots := appendUnsigned(nil, 0)
		debug := rapid.Bool().Draw(t, "debug")
		if debug {
			snapshots = appendUnsigned(snapshots, rapid.SliceOfN(rapid.Uint32Range(0, 3), debugTrackedWords, debugTrackedWords).Draw(t, "tracked")...)
		}
		if snapshots = appendUnsigned(snapshots, want...); debug {
			snapshots = append(snapshots, debugSentinel)
		}
		ion := m.view().blockAt(f.returnTo).ionScript
		const start, values, recovers = 152, 8, 8
		end := start + uint32(len(snapshots))
		m.put32(ion+layout102.ion.snapshots, start, end, end+values, end+values+recovers)
		m.write(ion+start, snapshots...)
		m.write(ion+addr(end+values), appendUnsigned(nil, 1, resumePointOp, 0, uint32(len(want)))...)
		header := m.call(byIon, 0, f.token, 0)

		v, _ := probeAs(t, m, 102, f)
		s, err := v.snapshotOf(frame{code: v.blockAt(f.returnTo), header: header, resume: f.returnTo})
		if err != nil || !slices.Equal(s.points[0].operands, want) {
			t.Fatalf("snapshot %+v, %v", s, err)
		}
	})
}
