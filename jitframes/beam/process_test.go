package beam

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/gdbjit"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A madeProcess has one mapping, with a list of code at its start.
type madeProcess struct{ memory []byte }

const (
	madeStart, madeSize = 0x100000, 0x10000
	madeCode, madeHeap  = madeStart + 0x4000, madeStart + 0x8000
	// madeExit, inOld and inNew are return addresses. The old module was purged, and the new one lies in its place.
	madeExit, inOld, inNew = madeCode + 48, madeCode + 0x500, madeCode + 0x300
)

func (*madeProcess) Arch() *target.Arch                     { return target.AMD64 }
func (*madeProcess) Files(string, *target.Mapping) []string { return nil }

func (p *madeProcess) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: madeStart, End: madeStart + target.Addr(len(p.memory)), Executable: true}}, nil
}

func (p *madeProcess) ReadAt(data []byte, addr target.Addr) error {
	if addr-madeStart >= target.Addr(len(p.memory)) || copy(data, p.memory[addr-madeStart:]) < len(data) {
		return errors.New("not mapped")
	}
	return nil
}

func (p *madeProcess) put(addr target.Addr, words ...target.Addr) {
	for i, value := range words {
		binary.LittleEndian.PutUint64(p.memory[addr-madeStart+target.Addr(i)*word:], uint64(value))
	}
}

func newMadeProcess() *madeProcess {
	p := &madeProcess{make([]byte, madeSize)}
	emulator, _ := binary.Append(nil, binary.LittleEndian, []uint64{emulatorImage, 0, madeExit})
	link := target.Addr(madeStart + gdbjit.DescriptorFirst)
	for i, image := range [][]byte{
		imageOf(madeCode+0x100, functionRanges("new:f/0", 0, 0x300)...),
		imageOf(madeCode+0x200, functionRanges("old:f/0", 0, 0x400)...),
		emulator,
		imageOf(madeCode, functionRanges("erts_beamasm:normal_exit/0", 0, 0x100)...),
	} {
		entry := madeStart + target.Addr(i+1)*0x400
		p.put(link, entry)
		p.put(entry+gdbjit.EntryImage, entry+0x40, target.Addr(len(image)))
		copy(p.memory[entry+0x40-madeStart:], image)
		link = entry + gdbjit.EntryNext
	}
	return p
}

func (p *madeProcess) runtime(release int) *runtime {
	space := object.NewSpace(p)
	r := &runtime{convention: conventions[target.AMD64], space: space, mem: space.Mem, descriptor: madeStart}
	r.fields.init(release)
	return r
}

func (s stack) all(sp target.Addr) (pcs []target.Addr, err error) {
	err = s.returns(sp, func(_, pc target.Addr) { pcs = append(pcs, pc) })
	return pcs, err
}

func TestNewerCodeHidesPurged(t *testing.T) {
	if name := newMadeProcess().runtime(25).placeOf(inNew).name; string(name) != "new:f/0" {
		t.Errorf("the code is named %s", name)
	}
}

func TestScanFindsEachReturnAddress(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		term := rapid.Map(rapid.Uint64(), func(n uint64) target.Addr { return target.Addr(n&^tagMask | (1 + n%3)) })
		want := append(rapid.SliceOfN(rapid.SampledFrom([]target.Addr{inOld, inNew}), 0, 9).Draw(t, "returns"), madeExit)
		var words []target.Addr
		for _, pc := range want {
			words = append(append(words, rapid.SliceOfN(term, 0, 5).Draw(t, "slots")...), pc)
		}
		p, end := newMadeProcess(), madeHeap+target.Addr(len(words))*word
		p.put(madeHeap, words...)
		if got, err := (stack{runtime: p.runtime(25), end: end}).all(madeHeap); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
		if _, err := (stack{runtime: p.runtime(25), end: end + word}).all(madeHeap); err == nil {
			t.Fatal("a stack may end before its block")
		}
		p.put(madeHeap+target.Addr(rapid.IntRange(0, len(words)-1).Draw(t, "slot"))*word, rapid.SampledFrom([]target.Addr{0, madeHeap}).Draw(t, "damage"))
		if _, err := (stack{runtime: p.runtime(25), end: end}).all(madeHeap); err == nil {
			t.Fatal("a word that is no term and no return address is passed over")
		}
	})
}

// Each case has the fields of a block that ends at oldEnd, and the stack where a collection has put it.
func TestCollectionIsFollowed(t *testing.T) {
	const oldEnd, size = madeHeap + 0x6000, 6 * word
	frames := []target.Addr{emptyList, inNew, emptyList, inOld, inOld, madeExit}
	for name, c := range map[string]struct {
		stop, end target.Addr
		change    func(*madeProcess)
	}{
		"not moved yet":         {oldEnd - size, oldEnd, nil},
		"copied to a new block": {oldEnd + 0x100 - size, oldEnd + 0x100, nil},
		"shifted down":          {oldEnd - size, oldEnd - 2*word, nil},
		"shifted up":            {oldEnd - size, oldEnd + 2*word, nil},
		"freed":                 {oldEnd - size, oldEnd, func(p *madeProcess) { p.put(oldEnd-word, 0x6000) }},
		"cut off":               {oldEnd - size, madeHeap + 0x1800, func(p *madeProcess) { p.memory = p.memory[:madeHeap+0x2000-madeStart] }},
	} {
		p := newMadeProcess()
		p.put(oldEnd-size, frames...)
		if p.put(c.end-size, frames...); c.change != nil {
			c.change(p)
		}
		collected := process{state: collectingFlag, heap: madeHeap, heapEnd: oldEnd, stop: c.stop}
		s := stepper{runtime: p.runtime(25), Step: &unwind.Step{Arch: target.AMD64}, run: &run{process: collected}}
		if err := s.followCollection(); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got, err := s.stack.all(s.process.stop); err != nil || !slices.Equal(got, []target.Addr{inNew, inOld, inOld, madeExit}) {
			t.Errorf("%s: got %v and %v", name, got, err)
		}
	}
}

// FuzzProcess lays bytes over the list of code and over a heap, and reads all that a parked process needs.
func FuzzProcess(f *testing.F) {
	stack, _ := binary.Append(nil, binary.LittleEndian, []uint64{emptyList, inNew, madeExit})
	f.Add(stack, []byte{}, uint16(0))
	f.Add(stack, []byte{0x10, 0x04, 0x10}, uint16(0x800))
	f.Fuzz(func(t *testing.T, heap, damage []byte, offset uint16) {
		p := newMadeProcess()
		copy(p.memory[madeHeap-madeStart:], heap)
		copy(p.memory[offset:], damage)
		r := p.runtime(29)
		r.atomTable = madeHeap
		parked := process{heap: madeHeap, heapEnd: madeHeap + target.Addr(len(heap)), stop: madeHeap, resume: r.mem.Reader().Word(madeHeap + word)}
		count := 0
		_ = (*(&sharedStacks{known: map[string]*unwind.Frames{}}).of(r, &parked))(func(frame *unwind.Frame) bool {
			if count++; len(frame.Calls(r.mem)) == 0 || count > madeSize/word+1 {
				t.Fatalf("frame %d at %v has no call, or is one too many", count, frame.PC)
			}
			return true
		})
	})
}

func TestAtomsAreQuotedAsTheEmulatorDoes(t *testing.T) {
	for atom, want := range map[string]string{"map_1": "map_1", "größe": "größe", "λ": "'λ'", "Elixir.A": "'Elixir.A'", "": "''", "it's": `'it\'s'`, "++": "'++'"} {
		if got := quoted(atom); got != want {
			t.Errorf("%q is written as %s", atom, got)
		}
	}
}

func TestBannerIsToldFromMessages(t *testing.T) {
	release, erts, features := describeBuild([]byte("with Erlang/OTP 24 or later.\x00Erlang/OTP 31%s [erts-19.0.1] [source] [jit:ns%s]\n\x00[emu]"))
	if release != 31 || erts != "19.0.1" || string(features) != " [source] [jit:ns%s]\n" {
		t.Errorf("got %d, %q and %q", release, erts, features)
	}
}
