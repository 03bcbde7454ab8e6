package heap

import (
	"encoding/binary"
	"errors"
	"math/big"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/layout"
)

const imageAt = 0x10000

// tabled are the branches whose layout needs no process.
var tabled = []string{"3.10", "3.11", "3.12"}

type fataler interface{ Fatalf(string, ...any) }

// An image is memory that holds objects as one branch lays them out.
type image struct {
	target.Process
	data  []byte
	l     *layout.Layout
	types map[string]addr
}

func newImage(t fataler, branch string) *image {
	p := &image{types: map[string]addr{}}
	var err error
	if p.l, err = layout.New(target.NewMemory(p.ReadAt), nil, layout.Build{Branch: branch}, imageAt); err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

func (p *image) Arch() *target.Arch { return target.AMD64 }

func (p *image) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: imageAt, End: imageAt + addr(len(p.data))}}, nil
}

// ReadAt fills the last page with zeros.
func (p *image) ReadAt(into []byte, at addr) error {
	if at < imageAt || at-imageAt >= addr(len(p.data)) {
		return errors.New("unmapped")
	}
	clear(into)
	copy(into, p.data[at-imageAt:])
	return nil
}

func (p *image) heap() *Heap {
	space := object.NewSpace(p)
	space.Values = true
	return &Heap{Space: space, Layout: p.l}
}

func offset(f layout.Field) int {
	n, _ := f.Lookup()
	return n
}

func (p *image) place(data []byte) addr {
	at := imageAt + addr(len(p.data))
	p.data = append(append(p.data, data...), make([]byte, -len(data)&15)...)
	return at
}

func (p *image) put(at addr, offset int, value any) {
	if _, err := binary.Encode(p.data[int(at-imageAt)+offset:], binary.LittleEndian, value); err != nil {
		panic(err)
	}
}

func (p *image) typeNamed(name string) addr {
	if p.types[name] == 0 {
		at := p.place(make([]byte, 176))
		p.types[name] = at
		p.put(at, 0, []addr{1, p.typeNamed("type"), 0, p.place([]byte(name + "\x00"))})
		p.put(at, 168, map[string]uint64{"type": 1 << 31, "str": 1 << 28}[name])
	}
	return p.types[name]
}

// object makes one whose third word is length.
func (p *image) object(kind string, size, length int) addr {
	class := p.typeNamed(kind)
	at := p.place(make([]byte, size))
	p.put(at, 0, []addr{1, class, addr(length)})
	return at
}

// str uses the narrowest form, as Python does. Unless it is compact, it points at its characters.
func (p *image) str(text []rune, isCompact bool) addr {
	widest, size, header, state := slices.Max(append([]rune{0}, text...)), 1, offset(p.l.String.CompactSize), 0
	switch {
	case widest > 0xffff:
		size = 4
	case widest > 0xff:
		size = 2
	case widest <= 0x7f:
		if state = 1 << 6; isCompact {
			header = offset(p.l.String.ASCIISize)
		}
	}
	var chars []byte
	for _, c := range text {
		chars = append(chars, binary.LittleEndian.AppendUint32(nil, uint32(c))[:size]...)
	}
	if isCompact {
		state |= 1 << 5
	} else {
		chars = binary.LittleEndian.AppendUint64(nil, uint64(p.place(chars)))
	}
	at := p.object("str", header+len(chars), len(text))
	p.put(at, 32, uint8(state|size<<2|1))
	p.put(at, header, chars)
	return at
}

func (p *image) name(text string) addr { return p.str([]rune(text), true) }

func (p *image) bytes(data []byte) addr {
	at := p.object("bytes", 32+len(data), len(data))
	p.put(at, 32, data)
	return at
}

func (p *image) tuple(items ...addr) addr {
	at := p.object("tuple", 24+8*len(items), len(items))
	p.put(at, 24, items)
	return at
}

func (p *image) integer(n *big.Int) addr {
	var digits []uint32
	for rest := new(big.Int).Abs(n); rest.Sign() != 0; rest.Rsh(rest, 30) {
		digits = append(digits, uint32(rest.Bits()[0]&(1<<30-1)))
	}
	length := n.Sign() * len(digits)
	if p.l.Int.Tag.Known() {
		length = len(digits)<<3 | (1 - n.Sign())
	}
	at := p.object("int", 24+4*len(digits), length)
	p.put(at, 24, digits)
	return at
}

func (p *image) code(name, file string, firstLine int, lines []byte, args ...string) addr {
	var names []addr
	for _, arg := range args {
		names = append(names, p.name(arg))
	}
	l, at := &p.l.Code, p.object("code", 200, 0)
	p.put(at, offset(l.Name), p.name(name))
	p.put(at, offset(l.File), p.name(file))
	p.put(at, offset(l.FirstLine), int32(firstLine))
	p.put(at, offset(l.Lines), p.bytes(lines))
	p.put(at, offset(l.Args), int32(len(args)))
	p.put(at, offset(l.LocalNames), p.tuple(names...))
	if l.LocalKinds.Known() {
		p.put(at, offset(l.LocalKinds), p.bytes(make([]byte, len(args))))
	}
	return at
}
