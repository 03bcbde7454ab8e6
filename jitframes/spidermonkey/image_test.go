package spidermonkey

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf16"

	"github.com/jitbt/jitbt/internal/target"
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

// An image is a made-up process. Its stack is built from the outermost frame in,
// by the pushes that the engine would make.
type image struct {
	layout     *layout
	pages      map[addr]*[pageSize]byte
	unreadable map[addr]bool
	reads      int

	code, heap, sp addr
	header         addr // the latest
}

func newImage(l *layout) *image {
	return &image{
		layout: l, pages: map[addr]*[pageSize]byte{}, unreadable: map[addr]bool{},
		code: codeBase, heap: heapBase, sp: imageEnd - pageSize,
	}
}

func (m *image) read(into []byte, at addr) error {
	m.reads++
	for i := range into {
		a := at + addr(i)
		if !m.isMapped(a) || m.unreadable[a/pageSize] {
			return errors.New("not mapped")
		}
		into[i] = 0
		if page := m.pages[a/pageSize]; page != nil {
			into[i] = page[a%pageSize]
		}
	}
	return nil
}

func (m *image) isMapped(at addr) bool          { return engineBase <= at && at < imageEnd }
func (m *image) inEngine(at addr) bool          { return engineBase <= at && at < codeBase }
func (m *image) isExecutable(at addr) bool      { return codeBase <= at && at < heapBase }
func (m *image) codeFloor(at addr) (addr, bool) { return codeBase, m.isExecutable(at) }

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
	start, object = m.code+2*codeAlignment, m.object()
	m.code = alignUp(start+addr(len(all)), codeAlignment)
	m.write(start, all...)
	m.put(start-m.layout.code.pointerGap, object)
	m.put(object, start)
	m.put32(object+m.layout.code.size, uint32(len(all)))
	m.write(object+m.layout.code.kind, kind<<5)
	return start, object
}

func (m *image) atom(text string, inline bool) addr {
	flags, chars := m.layout.text.linearFlag, []byte(nil)
	units := utf16.Encode([]rune(text))
	latin1 := !slices.ContainsFunc(units, func(u uint16) bool { return u > 0xff })
	for _, unit := range units {
		if chars = append(chars, byte(unit)); !latin1 {
			chars = append(chars, byte(unit>>8))
		}
	}
	if latin1 {
		flags |= m.layout.text.latin1Flag
	}
	if inline {
		flags |= m.layout.text.inlineFlag
	} else {
		chars = binary.LittleEndian.AppendUint64(nil, uint64(m.object(chars...)))
	}
	at := m.object(append(make([]byte, 8), chars...)...)
	m.put32(at, flags, uint32(len(units)))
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
func drop(size byte) []byte { return []byte{rexWide, opArith8, modrmAddSP, size} }

func nops(count int) []byte { return bytes.Repeat([]byte{0x90}, count) }

func (m *image) function(name string, firstLine uint32, tier string) compiled {
	l := m.layout
	function := m.object()
	m.put(function+l.function.name, m.atom(name, true))
	script := m.pointer(function + l.function.script)
	m.put(script+l.script.function, function)
	m.put32(script+l.script.firstLine, firstLine)
	source := m.pointer(m.pointer(script+l.script.sourceObject) + l.script.source)
	box := m.pointer(source + l.script.filename.box)
	m.write(source+l.script.filename.present, 1)
	m.put(box, m.object([]byte("app.js\x00")...))
	m.put(box+l.text.boxLength, 7)
	data := m.pointer(m.pointer(script+l.script.sharedData) + l.script.immutableData)
	m.put32(data, 64, 10)
	m.write(data+l.script.bytecode+10, appendNote(appendNote(nil, 3, callBytecode), 3, 1)...)

	jit := m.pointer(script + l.script.jitScript)
	if tier == tierBaseline {
		start, code := m.block(kindBaseline, []byte{opJump, 0, 0, 0, 0}, opEnterFrame, nops(callOffset), opLeaveFrame, opRet)
		baseline := m.pointer(jit + l.script.baselineScript)
		m.put(baseline, code)
		m.put32(baseline+l.baseline.returns, 128, 136)
		m.put32(baseline+128, callOffset, callBytecode)
		return compiled{function, start + callOffset}
	}
	ion := m.pointer(jit + l.script.ionScript)
	start, code := m.block(kindIon, nops(callOffset-8), drop(ionFrameSize), opRet, nops(3), drop(scriptHeader-wordSize+ionFrameSize), opRet, opInvalidated, binary.LittleEndian.AppendUint64(nil, uint64(ion)))
	m.put(ion+l.ion.method, code)
	m.put32(ion+l.ion.frameSize, ionFrameSize)
	m.put32(ion+l.ion.osiIndex, 128, 136, 144)
	m.put32(ion+128, callOffset+4, 0, callOffset, 0)
	m.put32(ion+l.ion.safepoints, 144, 152, 160, 168, 184)
	m.write(ion+144, appendUnsigned(nil, callOffset+4)...)
	m.write(ion+168, appendUnsigned(nil, 1<<l.snapshot.countShift, 0, callBytecode<<l.snapshot.modeBits, 0)...)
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

func (m *image) view() *view { return newView(m, target.NewMemory(m.read), m.layout) }

func alignUp(a, alignment addr) addr { return (a + alignment - 1) &^ (alignment - 1) }
