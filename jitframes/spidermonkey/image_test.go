package spidermonkey

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf16"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/heap"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/jitcode"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// Where an image keeps things.
const (
	engineBase = 0x10_0000
	codeBase   = 0x20_0000
	heapBase   = 0x30_0000
	stackBase  = 0x40_0000
	imageEnd   = 0x100_0000
	pageSize   = 4096
)

// The numbers that descriptors give to frame types.
const (
	byIon = iota
	byBaseline
	byStub
	byEntry
	byRectifier
	byWasm = 8
)

const (
	kindIon, kindBaseline = 0, 1

	atomFlag = 1 << 3
	newLine  = 3 << 4
)

// n returns the value of a field that the test's version has.
func n(f layout.Field) addr {
	value, _ := f.Lookup()
	return addr(value)
}

// compact encodes numbers below 128 as Ion's tables do.
func compact(values ...uint32) (out []byte) {
	for _, value := range values {
		out = append(out, byte(value<<1))
	}
	return out
}

// An image is a made-up process. Its stack is built from the outermost frame in,
// by the pushes that the engine would make.
type image struct {
	layout     *layout.Layout
	pages      map[addr]*[pageSize]byte
	unreadable map[addr]bool
	reads      int

	code, heap, sp addr
	header         addr // the latest
}

func newImage(l *layout.Layout) *image {
	return &image{
		layout: l, pages: map[addr]*[pageSize]byte{}, unreadable: map[addr]bool{},
		code: codeBase, heap: heapBase, sp: imageEnd - pageSize,
	}
}

func (m *image) read(into []byte, at addr) error {
	m.reads++
	for i := range into {
		a := at + addr(i)
		if !m.IsMapped(a) || m.unreadable[a/pageSize] {
			return errors.New("not mapped")
		}
		into[i] = 0
		if page := m.pages[a/pageSize]; page != nil {
			into[i] = page[a%pageSize]
		}
	}
	return nil
}

func (m *image) IsMapped(at addr) bool          { return engineBase <= at && at < imageEnd }
func (m *image) InEngine(at addr) bool          { return engineBase <= at && at < codeBase }
func (m *image) IsExecutable(at addr) bool      { return codeBase <= at && at < heapBase }
func (m *image) CodeFloor(at addr) (addr, bool) { return codeBase, m.IsExecutable(at) }

func (m *image) write(at addr, data ...byte) {
	for i, b := range data {
		a := at + addr(i)
		if m.pages[a/pageSize] == nil {
			m.pages[a/pageSize] = new([pageSize]byte)
		}
		m.pages[a/pageSize][a%pageSize] = b
	}
}

func (m *image) put(at, value addr) {
	m.write(at, binary.LittleEndian.AppendUint64(nil, uint64(value))...)
}

func (m *image) put32(at addr, values ...uint32) {
	for i, value := range values {
		m.write(at+4*addr(i), binary.LittleEndian.AppendUint32(nil, value)...)
	}
}

// object allocates a heap object, large enough for any fixed part.
func (m *image) object(data ...byte) addr {
	at := m.heap
	m.write(at, data...)
	m.heap += alignUp(256+addr(len(data)), wordSize)
	return at
}

func (m *image) pointer(at addr) addr {
	object := m.object()
	m.put(at, object)
	return object
}

// block adds code, and returns its start and its JitCode.
func (m *image) block(kind byte, code ...[]byte) (start, object addr) {
	all := append(slices.Concat(code...), make([]byte, 64)...)
	start, object = m.code+2*jitcode.Alignment, m.object()
	m.code = alignUp(start+addr(len(all)), jitcode.Alignment)
	m.write(start, all...)
	m.put(start-n(m.layout.Code.PointerGap), object)
	m.put(object, start)
	m.put32(object+n(m.layout.Code.Size), uint32(len(all)))
	m.write(object+n(m.layout.Code.Kind), kind<<5)
	return start, object
}

func (m *image) atom(text string, inline bool) addr {
	flags, chars := n(m.layout.Text.LinearFlag)|atomFlag, []byte(nil)
	units := utf16.Encode([]rune(text))
	latin1 := !slices.ContainsFunc(units, func(u uint16) bool { return u > 0xff })
	for _, unit := range units {
		if chars = append(chars, byte(unit)); !latin1 {
			chars = append(chars, byte(unit>>8))
		}
	}
	if latin1 {
		flags |= n(m.layout.Text.Latin1Flag)
	}
	if inline {
		flags |= n(m.layout.Text.InlineFlag)
	} else {
		chars = binary.LittleEndian.AppendUint64(nil, uint64(m.object(chars...)))
	}
	at := m.object(append(make([]byte, 8), chars...)...)
	m.put32(at, uint32(flags), uint32(len(units)))
	return at
}

// A compiled function makes one call, on the line after its first.
type compiled struct {
	token, returnTo addr
}

const (
	callOffset   = 24 // of the return address, in compiled code
	callBytecode = 5
	ionFrameSize = 32
)

// drop is add rsp, size.
func drop(size byte) []byte { return []byte{0x48, 0x83, 0xc4, size} }

func nops(count int) []byte { return bytes.Repeat([]byte{0x90}, count) }

func (m *image) function(name string, firstLine uint32, tier string) compiled {
	l := m.layout
	function := m.object()
	m.put(function+n(l.Function.Name), m.atom(name, true))
	script := m.pointer(function + n(l.Function.Script))
	m.put(script+n(l.Script.Function), function)
	m.put32(script+n(l.Script.FirstLine), firstLine)
	source := m.pointer(m.pointer(script+n(l.Script.SourceObject)) + n(l.Script.Source))
	box := m.pointer(source + n(l.Script.Filename.Box))
	if present := n(l.Script.Filename.Present); present != 0 {
		m.write(source+present, 1)
	}
	m.put(box, m.object([]byte("app.js\x00")...))
	m.put(box+n(l.Text.BoxLength), 7)
	data := m.pointer(m.pointer(script+n(l.Script.SharedData)) + n(l.Script.ImmutableData))
	m.put32(data, 64, 10)
	m.write(data+n(l.Script.Bytecode)+10, newLine|callBytecode, newLine|1)

	jit := m.pointer(script + n(l.Script.JitScript))
	if tier == "baseline" {
		start, code := m.block(kindBaseline, []byte{0xe9, 0, 0, 0, 0}, x64.EnterFrame, nops(callOffset), []byte{0x48, 0x8b, 0xe5, 0x5d}, x64.Return)
		baseline := m.pointer(jit + n(l.Script.BaselineScript))
		m.put(baseline, code)
		m.put32(baseline+n(l.Baseline.Returns), 128, 136)
		m.put32(baseline+128, callOffset, callBytecode)
		return compiled{function, start + callOffset}
	}
	ion := m.pointer(jit + n(l.Script.IonScript))
	start, code := m.block(kindIon, nops(callOffset-8), drop(ionFrameSize), x64.Return, nops(3), drop(scriptHeader-wordSize+ionFrameSize), x64.Return, x64.LoadIonScript, binary.LittleEndian.AppendUint64(nil, uint64(ion)))
	m.put(ion+n(l.Ion.Method), code)
	m.put32(ion+n(l.Ion.FrameSize), ionFrameSize)
	m.put32(ion+n(l.Ion.OSIIndex), 128, 136, 144)
	m.put32(ion+128, callOffset+4, 0, callOffset, 0)
	m.put32(ion+n(l.Ion.Safepoints), 144, 152, 160, 168, 184)
	m.write(ion+144, compact(callOffset+4)...)
	m.write(ion+168, compact(1<<n(l.Snapshot.CountShift), 0, callBytecode<<n(l.Snapshot.ModeBits), 0)...)
	return compiled{function, start + callOffset}
}

func (m *image) push(words ...addr) {
	for _, word := range words {
		m.sp -= wordSize
		m.put(m.sp, word)
	}
}

// call pushes a header, for a caller that owns everything since the last one.
func (m *image) call(caller, returnTo addr, tokenAndArgc ...addr) addr {
	locals := m.header - m.sp
	slices.Reverse(tokenAndArgc)
	m.push(tokenAndArgc...)
	m.push(locals<<8|addr(2+len(tokenAndArgc))<<4|caller, returnTo)
	m.header = m.sp
	return m.header
}

func (m *image) view() *view { return m.viewWith(m.layout) }

func (m *image) viewWith(l *layout.Layout) *view {
	return newView(&process.View{AddressSpace: m, Mem: target.NewMemory(m.read), Layout: l}, &x64, nil, new(heap.Sources))
}

func alignUp(a, alignment addr) addr { return (a + alignment - 1) &^ (alignment - 1) }
