package interp

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// A flatProcess has one run of memory, all of it mapped, though not all can be read.
type flatProcess struct {
	process.AddressSpace
	data []byte
}

const (
	flatBase    addr = 0x10000
	flatSize         = 3 * target.PageSize
	flatContext      = flatBase + 2*target.PageSize
)

func (flatProcess) IsMapped(at addr) bool { return at-flatBase < flatSize }

func (p flatProcess) put(at, value addr) {
	binary.LittleEndian.PutUint64(p.data[at-flatBase:], uint64(value))
}

func (p flatProcess) view() *Activations {
	mem := target.NewMemory(func(into []byte, at addr) error {
		if offset := at - flatBase; offset > addr(len(p.data)) || copy(into, p.data[offset:]) < len(into) {
			return errors.New("not in the core")
		}
		return nil
	})
	v := &process.View{AddressSpace: p, Mem: mem, Layout: layout.For(102)}
	return &Activations{View: v, Heap: &heap.Heap{View: v, Sources: new(heap.Sources)}}
}

// The fields of an activation in version 102.
const contextField, previousField, kindField, spField, pcField, currentField, entryField = 0, 16, 108, 112, 120, 128, 136

// activations lays out a live activation under an older one, between two stale ones.
func activations() (p flatProcess, live, older addr) {
	p, live, older = flatProcess{data: make([]byte, flatSize)}, flatBase+0x200, flatBase+0x1000
	for _, at := range []addr{live - 0x100, live, live + 0x100, older} {
		p.put(at+contextField, flatContext)
		if at != older {
			p.put(at+previousField, older)
		}
		for field, value := range map[addr]addr{spField: 0x50100, pcField: 0x60001, currentField: 0x50000, entryField: 0x50000} {
			p.put(at+field, value)
		}
	}
	p.put(flatContext+304, live)
	return p, live, older
}

// activationIn returns the activation that is anchored in a frame, or why one may be unreadable.
func (v *Activations) activationIn(low, high addr) (found addr, err error) {
	for _, a := range v.interpreting(&v.Layout.Interp, unwind.Thread{}, unwind.StackRest{Low: flatBase, High: flatContext}) {
		if a.at >= low && a.at < high && a.unreadable == nil {
			return a.at, nil
		} else if a.at >= low && a.at < high {
			err = a.unreadable
		}
	}
	return 0, err
}

func TestOnlyListedActivationsAreFound(t *testing.T) {
	const frameEnd = flatBase + 0x400
	_, live, older := activations()
	for _, c := range []struct {
		name   string
		change func(*flatProcess)
		want   addr
		fails  bool
	}{
		{"among stale ones", func(*flatProcess) {}, live, false},
		{"popped", func(p *flatProcess) { p.put(flatContext+304, older) }, 0, false},
		{"a root in the place of a stale one", func(p *flatProcess) { p.put(flatContext, live-0x100) }, live, false},
		{"of the JIT", func(p *flatProcess) { p.put(live+kindField, 1) }, 0, false},
		{"in a ring", func(p *flatProcess) { p.put(older+previousField, live) }, 0, false},
		{"without its context", func(p *flatProcess) { p.data = p.data[:flatContext-flatBase] }, 0, true},
	} {
		p, _, _ := activations()
		c.change(&p)
		got, err := p.view().activationIn(flatBase, frameEnd)
		if got != c.want || (err != nil) != c.fails {
			t.Errorf("%s: found %v with error %v, want %v", c.name, got, err, c.want)
		}
	}
}

func (p flatProcess) viewWithHole(hole addr) *Activations {
	v, whole := p.view(), p.view().Mem
	v.Mem = target.NewMemory(func(into []byte, at addr) error {
		if at <= hole && hole < at+addr(len(into)) {
			return errors.New("not in the core")
		}
		data, err := whole.Bytes(at, len(into))
		copy(into, data)
		return err
	})
	v.Mem.Mapped = p.IsMapped
	return v
}

func TestActivationBehindUnreadableLinkIsMarked(t *testing.T) {
	p, live, older := activations()
	v := p.viewWithHole(live)
	if a, err := v.activationIn(older, older+0x100); a != 0 || err == nil {
		t.Errorf("behind the link: found %v with error %v, want only an error", a, err)
	}
	if a, err := v.activationIn(flatBase, live); a != 0 || err != nil {
		t.Errorf("in a newer frame: found %v with error %v, want neither", a, err)
	}
}

func TestActivationWithAnUnreadableFieldIsMarked(t *testing.T) {
	for _, field := range []addr{contextField, previousField, kindField, spField, pcField, currentField, entryField} {
		p, live, _ := activations()
		if a, err := p.viewWithHole(live+field).activationIn(live, live+wordSize); a != 0 || err == nil {
			t.Errorf("without the field at %d: found %v with error %v, want only an error", field, a, err)
		}
	}
}

func FuzzInterpCalls(f *testing.F) {
	p, _, _ := activations()
	f.Add(p.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, run := range (flatProcess{data: data}).view().Runs(unwind.Thread{}, unwind.StackRest{Low: flatBase, High: flatBase + target.PageSize}) {
			for _, call := range unwind.ReadScopes(flatProcess{data: data}.view().Mem, run.Calls(new(unwind.Frame))) {
				if call.Function == "" && call.Doubts == nil {
					t.Errorf("%+v has no name, and does not say why", call)
				}
			}
		}
	})
}

// Each thread has its own context, but a stack may hold what is left of another thread's activation.
func TestAnotherStackDoesNotHideActivations(t *testing.T) {
	p, live, _ := activations()
	v := p.view()
	if far, _ := v.listOf(&v.Layout.Interp, flatContext, unwind.StackRest{Low: 1 << 40, High: 1<<40 + flatSize}); far.live != nil {
		t.Errorf("a far stack has the activations %v", far.live)
	}
	if got, err := v.activationIn(flatBase, flatContext); got != live {
		t.Errorf("found %v with error %v, want %v", got, err, live)
	}
}
