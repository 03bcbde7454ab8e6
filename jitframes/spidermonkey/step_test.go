package spidermonkey

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
	"pgregory.net/rapid"
)

const (
	nativeCaller = engineBase + 0x123
	kindOther    = 3
	undefined    = 0xfff9_8000_0000_0000
)

// A stack is an activation in an image: C++ calls drive (Baseline), whose stub
// calls down (Ion) through the rectifier; down recurses and calls leaf (Ion),
// which calls C++ through a wrapper.
type stack struct {
	*image
	top       site
	entryBase addr
	headers   map[string]addr // each frame's own; the innermost, for down
	down      compiled
}

func newStack(version, depth int) *stack {
	m := newImage(layout.For(version))
	s := &stack{image: m, headers: map[string]addr{}, down: m.function("down", 20, "ion")}
	drive, leaf := m.function("drive", 10, "baseline"), m.function("leaf", 30, "ion")
	m.write(leaf.returnTo, drop(ionFrameSize)...) // a wrapper leaves nothing of its header
	m.write(s.down.token+n(m.layout.Function.Formals), 1)
	entry, _ := m.block(kindOther, opEntryPrologue, x64.EntryReturn, drop(40), x64.EntryEpilogue)
	rectifier, _ := m.block(kindOther, nops(8), drop(40), x64.Return)
	stub, _ := m.block(kindBaseline, nops(8), drop(40), []byte{0x5d, 0x5f, 0x8f, 0x04, 0x24}, x64.Return) // pop rbp, rdi, [rsp]
	wrapper, _ := m.block(kindOther, drop(8), x64.PopSP, drop(16), []byte{0xc2, wordSize, 0})             // ret 8

	m.push(nativeCaller, 6, 3, 12, 13, 14, 15, 0) // each register holds its DWARF number
	s.entryBase, m.header = m.sp, m.sp
	if version == 78 {
		m.header += 16 // its trampoline measures the frame after it has pushed the token and argc
	}
	m.push(undefined, undefined)
	s.headers["drive"] = m.call(byEntry, entry+addr(len(opEntryPrologue)), drive.token, 0)
	m.sp -= 96
	s.headers["stub"] = m.call(byBaseline, drive.returnTo)
	m.push(0, s.headers["drive"]-8, undefined, undefined)
	s.headers["rectifier"] = m.call(byStub, stub+8, s.down.token, 0)
	m.push(undefined, undefined)
	s.headers["down"] = m.call(byRectifier, rectifier+8, s.down.token, 0)
	for range depth - 1 {
		m.sp -= ionFrameSize
		s.headers["down"] = m.call(byIon, s.down.returnTo, s.down.token, 0)
	}
	m.sp -= ionFrameSize
	s.headers["leaf"] = m.call(byIon, s.down.returnTo, leaf.token, 0)
	m.sp -= ionFrameSize
	s.headers["exit"] = m.call(byIon, leaf.returnTo)
	m.push(engineBase, undefined)
	m.push(m.sp, 0)
	s.top = site{pc: wrapper, sp: m.sp}
	return s
}

// walk follows at most limit frames from a site, and stops at native code.
func (m *image) walk(s site, limit int) (frames []string, last link, err error) {
	v := m.view()
	for !m.InEngine(s.pc) && len(frames) < limit && err == nil {
		var f frame
		s.regs = new(target.Registers)
		s.regs.Set(target.RIP, s.pc)
		s.regs.Set(target.RSP, s.sp)
		if s.fp != 0 {
			s.regs.Set(target.RBP, s.fp)
		}
		if f, err = v.locate(s); err == nil {
			last, err = v.linkOf(f, s)
		}
		for _, call := range v.calls(f, s) {
			if call.Internal {
				frames = append(frames, "<<"+call.Kind+">>")
			} else {
				frames = append(frames, fmt.Sprintf("%s [%s] %s:%d", call.Function, call.Kind, call.File, call.Line))
			}
		}
		s = site{pc: last.pc, sp: last.slot + wordSize, fp: last.fp, called: last.called}
	}
	return frames, last, err
}

var wholeStack = []string{
	"<<Exit>>", "leaf [ion] app.js:31", "down [ion] app.js:21", "down [ion] app.js:21",
	"<<Rectifier>>", "<<BaselineStub>>", "drive [baseline] app.js:11", "<<Entry>>",
}

func forEachVersion(t *testing.T, test func(t *testing.T, version int)) {
	for _, version := range []int{78, 102} {
		t.Run(fmt.Sprint(version), func(t *testing.T) { test(t, version) })
	}
}

// A descriptor gives the type of the caller, and the rectifier repeats a token.
func TestNamesAndTiersLandOnTheirOwnFrames(t *testing.T) {
	forEachVersion(t, func(t *testing.T, version int) {
		s := newStack(version, 2)
		got, _, err := s.walk(s.top, 100)
		if diff := cmp.Diff(wholeStack, got); diff != "" || err != nil {
			t.Errorf("%v\n%s", err, diff)
		}
	})
}

// An entry frame is not the size that its descriptor claims.
func TestEntryFrameGivesBackTheCallersRegisters(t *testing.T) {
	forEachVersion(t, func(t *testing.T, version int) {
		s := newStack(version, 1)
		_, last, err := s.walk(s.top, 100)
		if err != nil || last.pc != nativeCaller || last.slot != s.entryBase+56 || len(last.saved) != 6 {
			t.Fatalf("got %+v, %v", last, err)
		}
		r := s.view().Mem.Reader()
		for i, register := range last.saved {
			if got := r.Word(last.savedAt + addr(i)*wordSize); got != addr(register) {
				t.Errorf("register %d has the value of register %d", register, got)
			}
		}
	})
}

func TestFrameIsTheSameWhenInnermost(t *testing.T) {
	forEachVersion(t, func(t *testing.T, version int) {
		s := newStack(version, 2)
		for depth := 1; depth < len(wholeStack); depth++ {
			_, callee, _ := s.walk(s.top, depth)
			_, asCaller, _ := s.walk(s.top, depth+1)
			sp := callee.slot + wordSize
			if callee.slot == s.headers["exit"] {
				sp += wordSize // a wrapper pops its descriptor
			}
			got, innermost, err := s.walk(site{pc: callee.pc, sp: sp, fp: callee.fp}, 1)
			if err != nil || innermost.slot != asCaller.slot || !slices.Equal(got, wholeStack[depth:depth+1]) {
				t.Errorf("%s: got %q at %#x, want it at %#x; %v", wholeStack[depth], got, innermost.slot, asCaller.slot, err)
			}
		}
	})
}

func TestDamageStopsTheWalkAndIsNamed(t *testing.T) {
	for name, test := range map[string]struct {
		frame         string
		offset, value addr
		frames        int // that still come out right
		cause         string
	}{
		"exit's return address": {"exit", 0, undefined, 1, "is not in the engine's code"},
		"saved rsp":             {"exit", ^addr(23), 0, 0, "not the stack pointer"},
		"return address":        {"leaf", 0, 0x4141414141414141, 2, "return address 0x4141414141414141"},
		"descriptor":            {"down", 8, 0, 3, "not a frame descriptor"},
		"caller's type":         {"down", 8, 32<<8 | 4<<4 | byBaseline, 3, "does not fit the code"},
		"token":                 {"down", 16, 0x4141, 2, "callee token 0x4141"},
		"stub's saved rbp":      {"stub", ^addr(15), 0, 6, "does not fit its type"},
		"entry frame's size":    {"drive", 8, 256<<8 | 4<<4 | byEntry, 8, "is not in the engine"},
		"size past the stack":   {"leaf", 8, (1<<28 | 4<<4) + byIon, 2, "cannot read"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStack(102, 2)
			s.put(s.headers[test.frame]+test.offset, test.value)
			got, _, err := s.walk(s.top, 100)
			if err == nil || !strings.Contains(err.Error(), test.cause) {
				t.Errorf("got the error %v, want %q", err, test.cause)
			}
			if len(got) > test.frames && strings.HasPrefix(got[test.frames], " [") {
				got = got[:test.frames] // the damaged frame is there, without a name
			}
			if !slices.Equal(got, wholeStack[:test.frames]) {
				t.Errorf("got %q, want %q", got, wholeStack[:test.frames])
			}
		})
	}
}

// The code says where its frame ends, so the innermost descriptor is not needed.
func TestSmashedExitDescriptorLosesNothing(t *testing.T) {
	s := newStack(102, 2)
	s.put(s.headers["exit"]+descriptorOffset, undefined)
	if got, _, err := s.walk(s.top, 100); err != nil || !slices.Equal(got, wholeStack) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUnreadableStackPageIsNamed(t *testing.T) {
	s := newStack(102, 500)
	s.unreadable[s.top.sp/pageSize+2] = true
	got, _, err := s.walk(s.top, 1000)
	if err == nil || !strings.Contains(err.Error(), "cannot read") || len(got) < 60 {
		t.Errorf("got %d frames and %v", len(got), err)
	}
}

func TestSmashedInnermostFrameIsNotSkipped(t *testing.T) {
	s := newStack(102, 3)
	header := s.headers["down"]
	s.put(header+descriptorOffset, 0)
	got, _, err := s.walk(site{pc: s.down.returnTo - 8, sp: header - ionFrameSize}, 100)
	if err == nil || !slices.Equal(got, []string{"down [ion] app.js:0"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWebAssemblyEndsTheWalk(t *testing.T) {
	s := newStack(102, 2)
	s.put(s.headers["leaf"], heapBase-pageSize)
	s.put(s.headers["leaf"]+descriptorOffset, ionFrameSize<<8|4<<4|byWasm)
	got, _, err := s.walk(s.top, 100)
	if want := []string{wholeStack[0], wholeStack[1], "<<Unknown>>"}; !slices.Equal(got, want) || !strings.Contains(fmt.Sprint(err), "WebAssembly") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadsDependOnlyOnTheFramesShown(t *testing.T) {
	reads := func(depth, frames int) int {
		s := newStack(102, depth)
		if _, _, err := s.walk(s.top, frames); err != nil {
			t.Fatal(err)
		}
		return s.reads
	}
	if shallow, deep := reads(10, 5), reads(5000, 5); shallow != deep {
		t.Errorf("five frames take %d reads of a shallow stack, and %d of a deep one", shallow, deep)
	}
	if half, whole := reads(5000, 2500), reads(5000, 5000); whole > 2*half {
		t.Errorf("2,500 frames take %d reads, and 5,000 take %d", half, whole)
	}
}

// No word of memory, whatever it holds, may make the walk panic or go on for ever.
func TestAnyDamageIsSurvived(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStack(rapid.SampledFrom([]int{78, 102}).Draw(t, "version"), 2)
		word := func(low, high addr) addr {
			return addr(rapid.Uint64Range(uint64(low), uint64(high)).Draw(t, "word")) &^ 3
		}
		for range 40 {
			at := rapid.SampledFrom([]addr{word(heapBase, s.heap), word(codeBase, s.code), word(s.sp, s.entryBase)}).Draw(t, "at")
			s.put(at, rapid.SampledFrom([]addr{word(0, 1<<63), word(heapBase, s.heap), word(0, 1<<16)}).Draw(t, "value"))
			if got, _, _ := s.walk(s.top, 100); len(got) >= 100 {
				t.Fatalf("the walk does not end: %q", got)
			}
		}
	})
}

func (m *image) readString(at addr) (string, error) {
	v := m.view()
	r := v.Mem.Reader()
	return v.heap.LinearString(r, at), r.Err()
}

func TestSearchForFailedExitEndsAtTheTopOfMemory(t *testing.T) {
	if f, found := newImage(layout.For(102)).view().failedExit(nil, ^addr(maxExceptionGap)); found {
		t.Errorf("found %+v in no memory", f)
	}
}

func TestNamesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newImage(layout.For(102))
		want := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-zà-ÿ]*`)).Draw(t, "name")
		got, err := m.readString(m.atom(want, rapid.Bool().Draw(t, "inline")))
		if got != want || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestLongNameIsCut(t *testing.T) {
	m := newImage(layout.For(78))
	got, err := m.readString(m.atom(strings.Repeat("é", process.MaxText+1), false))
	if got != strings.Repeat("é", process.MaxText)+"…" || err != nil {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

// opEntryPrologue is push rbp; mov rbp, rsp; push rbx, r12, r13, r14, r15.
var opEntryPrologue = []byte{0x55, 0x48, 0x8b, 0xec, 0x53, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57}
