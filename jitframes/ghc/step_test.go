package ghc

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	modelCode = 0x10_0000
	modelHeap = 0x20_0000
	modelSize = 16 * target.PageSize
)

// A model is a process of info tables and a heap, laid out by the test.
type model struct{ code, heap []byte }

func (m *model) Arch() *target.Arch                     { return target.AMD64 }
func (m *model) Files(string, *target.Mapping) []string { return nil }

func (m *model) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{
		{Start: modelCode, End: modelCode + modelSize, Executable: true},
		{Start: modelHeap, End: modelHeap + modelSize},
	}, nil
}

func (m *model) ReadAt(into []byte, addr target.Addr) error {
	for base, data := range map[target.Addr][]byte{modelCode: m.code, modelHeap: m.heap} {
		if addr-base < modelSize {
			clear(into)
			copy(into, data[min(int(addr-base), len(data)):])
			return nil
		}
	}
	return errors.New("not mapped")
}

func appendWords(to *[]byte, base target.Addr, words ...target.Addr) target.Addr {
	at := base + target.Addr(len(*to))
	for _, value := range words {
		*to = binary.LittleEndian.AppendUint64(*to, uint64(value))
	}
	return at
}

// info makes an info table, and returns the address that names it.
func (m *model) info(closureType, layout target.Addr) target.Addr {
	return appendWords(&m.code, modelCode, layout, closureType, 0) + infoLayoutBelow
}

// frame returns the words of a frame that saves some values.
func (m *model) frame(kind frameType, saved target.Addr) []target.Addr {
	var head []target.Addr
	switch kind {
	case retBig:
		const bitmapBelow = word + infoLayoutBelow
		appendWords(&m.code, modelCode, saved)
		head = []target.Addr{m.info(target.Addr(kind), 1<<32-bitmapBelow)}
	case retFun:
		head = []target.Addr{m.info(target.Addr(kind), 0), saved, 0}
	case retBCO:
		head = []target.Addr{m.info(target.Addr(kind), 0), appendWords(&m.heap, modelHeap, saved) - bcoBitmapSize}
	default:
		const bitmap = 5 << 6
		head = []target.Addr{m.info(target.Addr(kind), bitmap|saved)}
	}
	return append(head, make([]target.Addr, saved)...)
}

func (m *model) nextObject() target.Addr { return modelHeap + target.Addr(len(m.heap)) }

// chunk makes a full chunk that ends with an underflow frame, or a stop frame if older is zero.
func (m *model) chunk(older target.Addr, words []target.Addr) target.Addr {
	if older == 0 {
		words = append(words, m.frame(stopFrame, 0)...)
	} else {
		words = append(words, m.info(target.Addr(underflowFrame), 1), older)
	}
	head := []target.Addr{m.info(chunkType, 0), target.Addr(len(words)), m.nextObject() + chunkData}
	return appendWords(&m.heap, modelHeap, append(head, words...)...)
}

// everywhere owns all code, as the model has no modules.
type everywhere struct{ *runtime }

func (everywhere) Owns(target.Addr) bool { return true }

// walk lists the types of the frames of a parked thread whose newest chunk is top.
func (m *model) walk(top target.Addr) (kinds []frameType, err error) {
	tso := appendWords(&m.heap, modelHeap, m.info(tsoType, 0), 0, 0, top)
	r := &runtime{convention: x64Convention, space: object.NewSpace(m)}
	regs, err := r.parkedRegisters(tso)
	if err != nil {
		return nil, err
	}
	walker := unwind.Walker{Space: r.space, Unwinders: []unwind.Unwinder{everywhere{r}}}
	walk := walker.Start(regs, false)
	for walk.Next() {
		var kind frameType
		if found, ok := walk.Frame().Activation.(*activation); ok {
			kind = found.kind
		}
		kinds = append(kinds, kind)
	}
	return kinds, walk.Err()
}

func TestWalksEveryTypeOfFrameAcrossChunks(t *testing.T) {
	types := []frameType{retBCO, retSmall, retBig, retFun, updateFrame, catchFrame, atomicallyFrame, catchRetryFrame, catchSTMFrame, annotationFrame}
	rapid.Check(t, func(t *rapid.T) {
		m, top, last := new(model), target.Addr(0), stopFrame
		var want []frameType
		for _, kinds := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(types), 0, 8), 1, 4).Draw(t, "chunks") {
			var words []target.Addr
			for _, kind := range kinds {
				words = append(words, m.frame(kind, target.Addr(rapid.IntRange(0, 58).Draw(t, "saved")))...)
			}
			top, want, last = m.chunk(top, words), slices.Concat(kinds, []frameType{last}, want), underflowFrame
		}
		if got, err := m.walk(top); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestDamagedStacksSayWhy(t *testing.T) {
	for want, build := range map[string]func(*model) target.Addr{
		"comes round": func(m *model) target.Addr { return m.chunk(m.nextObject(), m.frame(retSmall, 1)) },
		"no Haskell return point": func(m *model) target.Addr {
			return m.chunk(0, append(m.frame(retSmall, 1), m.info(tsoType, 0)))
		},
		"does not fit": func(m *model) target.Addr { return m.chunk(m.chunk(0, m.frame(retSmall, 9)[:2]), nil) },
		"claims":       func(m *model) target.Addr { return m.chunk(0, []target.Addr{m.frame(retFun, 0)[0], 1 << 40}) },
		"unsupported GHC build": func(m *model) target.Addr {
			// A profiled build has two more words in each header.
			return appendWords(&m.heap, modelHeap, m.info(chunkType, 0), 0, 0, 1, m.nextObject()+5*word, m.frame(stopFrame, 0)[0])
		},
	} {
		m := new(model)
		if _, err := m.walk(build(m)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// gdb must not take a frame of one thread for that of another at the same depth.
func TestThreadsDifferInEveryLayout(t *testing.T) {
	for _, layout := range []struct {
		version        string
		id, capability int
	}{{"8.10.7", 48, 72}, {"9.0.2", 48, 72}, {"9.10.1", 56, 80}} {
		m := new(model)
		capability := appendWords(&m.heap, modelHeap, slices.Repeat([]target.Addr{m.info(0, 0)}, 3)...)
		top := m.chunk(0, nil)
		var tsos []target.Addr
		for id := range target.Addr(2) {
			fields := make([]target.Addr, 12)
			fields[0], fields[layout.id/word], fields[layout.capability/word] = m.info(tsoType, 0), id+1, capability
			tsos = append(tsos, appendWords(&m.heap, modelHeap, fields...))
		}
		r := &runtime{convention: x64Convention, space: object.NewSpace(m)}
		r.fields.init(layout.version)
		c, err := r.chunkAt(top)
		var first, second walkState
		r.enter(&first, tsos[0], c)
		r.enter(&second, tsos[1], c)
		if err != nil || first.bias == second.bias {
			t.Errorf("with the id at %d, the threads' frames count from %v and %v (%v)", layout.id, first.bias, second.bias, err)
		}
	}
}

func TestUnknownThreadLayoutIsNamed(t *testing.T) {
	m := new(model)
	tso := appendWords(&m.heap, modelHeap, append([]target.Addr{m.info(tsoType, 0)}, make([]target.Addr, 12)...)...)
	r := &runtime{convention: x64Convention, space: object.NewSpace(m)}
	r.fields.init("9.0.2")
	if err := r.probeTSO(tso); err == nil || !strings.HasSuffix(err.Error(), "lacks StgTSO.cap") {
		t.Errorf("got %v", err)
	}
}

func FuzzStack(f *testing.F) {
	seed := new(model)
	top := seed.chunk(seed.chunk(0, seed.frame(retBig, 2)), seed.frame(retFun, 1))
	f.Add(seed.code, seed.heap, uint16(top-modelHeap))
	f.Fuzz(func(t *testing.T, code, heap []byte, top uint16) {
		m := &model{slices.Clone(code), slices.Clone(heap)}
		if kinds, err := m.walk(modelHeap + target.Addr(top)); err == nil && kinds[len(kinds)-1] != stopFrame {
			t.Errorf("a complete stack ends with %v", kinds)
		}
	})
}

func TestDescribeBuild(t *testing.T) {
	version, way := describeBuild([]byte("GHC version\x009.10.1\x00rts_thr_debug_p\x00RTS way\x00"))
	if version != "9.10.1" || !way["thr"] || !way["p"] || way["dyn"] {
		t.Errorf("got %q, %v", version, way)
	}
}
