package heap

import (
	"encoding/binary"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// A heapImage is a made-up heap with the layout of node 24.
type heapImage struct{ data []byte }

const heapImageBase addr = 0x10000

var heapImageTypes = layout.Metadata{
	"MAP_TYPE": 272, "SYMBOL_TYPE": 128, "HEAP_NUMBER_TYPE": 130, "ODDBALL_TYPE": 131, "SCRIPT_TYPE": 167,
	"SCOPE_INFO_TYPE": 280, "SHARED_FUNCTION_INFO_TYPE": 282, "JS_PROXY_TYPE": 299, "JS_FUNCTION_TYPE": 2065,
	"TaggedSize": 8, "FirstNonstringType": 128, "Map.instance_type": 12, "String.length": 12, "SeqOneByteString.chars": 16,
	"ConsString.first": 16, "ConsString.second": 24, "SlicedString.parent": 16, "SlicedString.offset": 24, "ThinString.actual": 16,
	"ExternalString.resource": 16, "Script.source": 8, "Script.name": 16, "JSFunction.shared": 32,
	"SharedFunctionInfo.name_or_scope_info": 24, "SharedFunctionInfo.script": 40, "SharedFunctionInfo.flags": 56,
	"SharedFunctionInfo.internal_formal_parameter_count": 50, "scopeinfo_idx_ncontextlocals": 2, "scopeinfo_idx_first_vars": 5,
}

func taggedInt(n int) addr { return addr(n) << smiShift }

func (m *heapImage) next() addr { return heapImageBase + addr(len(m.data)) + Tag }

// object adds an object with a map of its own. A type lies where a Smi's value would.
func (m *heapImage) object(instanceType int, fields ...addr) addr {
	metaMap := m.next()
	for _, word := range append([]addr{
		metaMap, taggedInt(heapImageTypes["MAP_TYPE"]), metaMap, taggedInt(instanceType), 0, metaMap + 2*target.WordSize,
	}, fields...) {
		m.data = binary.LittleEndian.AppendUint64(m.data, uint64(word))
	}
	return metaMap + 5*target.WordSize
}

func (m *heapImage) sequential(units []uint16) addr {
	if slices.ContainsFunc(units, func(c uint16) bool { return c > 0xff }) {
		s := m.object(sequentialString, taggedInt(len(units)))
		m.data, _ = binary.Append(m.data, binary.LittleEndian, units)
		m.data = append(m.data, make([]byte, -len(m.data)&7)...)
		return s
	}
	s := m.object(sequentialString|oneByteFlag, taggedInt(len(units)))
	for _, c := range units {
		m.data = append(m.data, byte(c))
	}
	m.data = append(m.data, make([]byte, -len(m.data)&7)...)
	return s
}

func (m *heapImage) text(s string) addr { return m.sequential(utf16.Encode([]rune(s))) }

// anyString adds a string in some mix of representations.
func (m *heapImage) anyString(t *rapid.T, units []uint16) addr {
	length := taggedInt(len(units))
	switch kind := rapid.SampledFrom([]int{sequentialString, consString, externalString, slicedString, thinString}).Draw(t, "kind"); kind {
	case consString:
		cut := rapid.IntRange(0, len(units)).Draw(t, "cut")
		return m.object(kind, length, m.anyString(t, units[:cut]), m.anyString(t, units[cut:]))
	case externalString:
		return m.object(kind, length, 0, Offset(m.sequential(slices.Concat(units, []uint16{'λ'})), 16))
	case slicedString:
		return m.object(kind, length, m.sequential(slices.Concat([]uint16{'<', '<'}, units, []uint16{'>'})), taggedInt(2))
	case thinString:
		return m.object(kind, length, m.sequential(units))
	}
	return m.sequential(units)
}

func (m *heapImage) heap() *Heap {
	return &Heap{Layout: layout.New(layout.Version{Major: 13, Minor: 6}, heapImageTypes), Space: &object.Space{Values: true, Mem: target.NewMemory(func(p []byte, at addr) error {
		if from := at - heapImageBase; from > addr(len(m.data)) || copy(p, m.data[from:]) < len(p) {
			return errors.New("not mapped")
		}
		return nil
	})}}
}

func TestTextOfAnyRepresentation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var m heapImage
		units := utf16.Encode(rapid.SliceOf(rapid.SampledFrom([]rune("aé日😀"))).Draw(t, "text"))
		s, limit := m.anyString(t, units), rapid.IntRange(0, len(units)+1).Draw(t, "limit")
		h := m.heap().Reader()
		if got, want := h.text(s, limit), string(utf16.Decode(units[:min(limit, len(units))])); got != want || h.Err() != nil {
			t.Fatalf("got %q, %v, want %q", got, h.Err(), want)
		}
	})
}

func TestUnreadableStringsShowTheirLength(t *testing.T) {
	var m heapImage
	itself := func() addr { return m.next() + 5*target.WordSize }
	for what, s := range map[string]addr{
		"a cycle of halves":  m.object(consString, taggedInt(9), itself(), itself()),
		"a cycle of aliases": m.object(thinString, taggedInt(9), itself()),
		"an overlong slice":  m.object(slicedString, taggedInt(9), m.text("0123456789"), taggedInt(2)),
		"an uncached string": m.object(externalString|uncachedFlag, taggedInt(9), 0, heapImageBase),
	} {
		if got := m.heap().Value(s); got != "<string of length 9>" {
			t.Errorf("%s is shown as %s", what, got)
		}
	}
}

func TestLinesEndAsTheLanguageSays(t *testing.T) {
	terminator := regexp.MustCompile("\r\n|[\r\n\u2028\u2029]")
	piece := rapid.SampledFrom([]string{"\n", "\r", "\r\n", "x", strings.Repeat("x", lineBlock-1), strings.Repeat("x", unwind.LongLine), "\u2028", "\u2029", "\u0a0a\u0100"})
	rapid.Check(t, func(t *rapid.T) {
		source := []rune(strings.Join(rapid.SliceOf(piece).Draw(t, "source"), ""))
		var m heapImage
		script := m.object(heapImageTypes["SCRIPT_TYPE"], m.text(string(source)), m.text("a.js"), taggedInt(10), taggedInt(4))
		s := m.heap().Script(script)
		for _, offset := range rapid.SliceOfN(rapid.IntRange(0, len(source)), 1, 5).Draw(t, "offsets") {
			want, start := location{line: 11, column: 4 + offset + 1}, 0
			for _, end := range terminator.FindAllStringIndex(string(source), -1) {
				if end[1] <= len(string(source[:offset])) {
					start = len([]rune(string(source)[:end[1]]))
					want = location{line: want.line + 1, column: offset - start + 1}
				}
			}
			want.onLongLine = offset-start+len([]rune(terminator.Split(string(source[offset:])+"\n", 2)[0])) > unwind.LongLine
			if got, err := s.locate(offset); got != want || err != nil {
				t.Fatalf("offset %d is at %+v (%v), want %+v", offset, got, err, want)
			}
		}
		if at, err := s.locate(len(source) + 1); err == nil {
			t.Fatalf("an offset past the end is at %+v", at)
		}
	})
}

func TestSourceIsWholeAcrossReads(t *testing.T) {
	for _, source := range []string{"plain", "caf\u00e9", strings.Repeat("x", 1<<20-1) + "😀 and more"} {
		var m heapImage
		script := m.object(heapImageTypes["SCRIPT_TYPE"], m.text(source), m.text("a.js"), taggedInt(10), taggedInt(4))
		if got, err := m.heap().Script(script).handle.Text(); got != (unwind.SourceText{Text: source, LineOffset: 10, ColumnOffset: 4}) || err != nil {
			t.Errorf("%.20q is read as %.20q at %d:%d, %v", source, got.Text, got.LineOffset, got.ColumnOffset, err)
		}
	}
}

// namedFunction adds a function of one parameter, on line 2 of a.js.
func (m *heapImage) namedFunction() addr {
	script := m.object(heapImageTypes["SCRIPT_TYPE"], m.text("\nfunction f(x) {}"), m.text("a.js"), 0, 0)
	scope := m.object(heapImageTypes["SCOPE_INFO_TYPE"], functionNameFlags, taggedInt(1), 0, taggedInt(11), taggedInt(17), m.text("f"), 0)
	shared := m.object(heapImageTypes["SHARED_FUNCTION_INFO_TYPE"], 0, 0, scope, 0, script, 2<<16, taggedInt(1))
	return m.object(heapImageTypes["JS_FUNCTION_TYPE"], 0, 0, 0, shared)
}

func TestMissingFieldIsNamedAsTheCause(t *testing.T) {
	for name, part := range map[string]unwind.Part{"SharedFunctionInfo.flags": unwind.Function, "Script.source": unwind.Line} {
		var m heapImage
		closure, h, meta := m.namedFunction(), m.heap(), maps.Clone(heapImageTypes)
		delete(meta, name)
		h.Layout = layout.New(layout.Version{}, meta)
		call := h.Function(closure).CallAt("ignition", Place{Offset: 16})
		if len(call.Doubts) != 1 || call.Doubts[0].Part != part || !strings.HasSuffix(call.Doubts[0].Cause.Error(), "lacks "+name) || call.Line != 0 {
			t.Errorf("without %s, the call is %+v", name, call)
		}
	}
}

// A parameter that is captured has a stale stack slot, and only the count leads to those.
func TestNoArgumentsWithoutTheCountOfParameters(t *testing.T) {
	for missing, want := range map[string]int{"": 1, "SharedFunctionInfo.internal_formal_parameter_count": 0} {
		var m heapImage
		closure, h, meta := m.namedFunction(), m.heap(), maps.Clone(heapImageTypes)
		delete(meta, missing)
		h.Layout = layout.New(layout.Version{}, meta)
		args := h.Args(Passed{Callee: closure, This: value.Text(js.Undefined), Count: 1, Value: func(int) value.Value { return value.Text("0") }})
		if len(args) != want {
			t.Errorf("without %q, the arguments are %v", missing, args)
		}
	}
}

func FuzzFunction(f *testing.F) {
	var m heapImage
	closure := m.namedFunction()
	describe := func(r *Heap) (name string, line int, formal string) {
		call := r.Function(closure).CallAt("ignition", Place{Offset: 16})
		for _, arg := range r.Args(Passed{Callee: closure, This: value.Text(js.Undefined), Count: 1, Value: func(int) value.Value { return r.Ref(closure) }}) {
			formal = arg.Name
		}
		return call.Function, call.Line, formal
	}
	if name, line, formal := describe(m.heap()); name != "f" || line != 2 || formal != "x" {
		f.Fatalf("got %s(%s) on line %d", name, formal, line)
	}
	f.Add(m.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		r := (&heapImage{data}).heap()
		if name, line, _ := describe(r); (name == "" || line < 0) && r.Function(closure).Err == nil {
			t.Errorf("got %q on line %d, and no reason", name, line)
		}
	})
}
