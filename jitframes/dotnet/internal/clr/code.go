package clr

import (
	"sort"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
)

// Code is what the runtime has at an address: a stub, a method's body, or a funclet.
type Code struct {
	// Mem has its instructions and tables, also where a core leaves them to a file.
	Mem *target.Memory
	// Span is empty for a stub, which has nothing else but Mem.
	assembly.Span
	// UnwindCodes is the address of their record.
	UnwindCodes addr
	Precompiled bool
	// MayBeSplit means that a jump out of Span may stay within the method.
	MayBeSplit bool

	// section holds it. header is the record of the JIT's method, whose first function starts at body.
	section, header, body addr
	// index is its place among an image's functions.
	index uint32
}

// IsStub reports whether the code belongs to no method.
func (c *Code) IsStub() bool { return c.Start == c.End }

// Section returns the runtime's record of the range of code that holds pc, or zero.
// They hang in a tree with a level for each byte of the address.
func (p *Process) Section(r *target.Reader, pc addr) addr {
	const highestShift, lowestShift, maxFragments = 49, 17, 1 << 12
	const collectible = 1 // a pointer's mark
	if pc>>(highestShift+8) != 0 {
		return 0
	}
	node := p.variable(r, p.codeMap.Get(r))
	for shift := highestShift; shift >= lowestShift && node != 0; shift -= 8 {
		node = r.Word(node+pc>>shift&0xff*wordSize) &^ collectible
	}
	for count := 0; node != 0; count++ {
		if r.Word(p.fragment.begin.At(r, node)) <= pc && pc < r.Word(p.fragment.end.At(r, node)) {
			return r.Word(p.fragment.section.At(r, node))
		}
		if count == maxFragments {
			r.Failf("the runtime's list of code at %v has no end", node)
		}
		node = r.Word(p.fragment.next.At(r, node)) &^ collectible
	}
	return 0
}

// CodeAt finds the code at pc. What is in no section counts as a stub.
func (p *Process) CodeAt(pc addr) (Code, error) {
	const isHeap, isStubs = 2, 4
	r := p.mem.Reader()
	code := Code{Mem: p.mem, section: p.Section(r, pc)}
	if code.section == 0 {
		return code, r.Err()
	}
	switch flags := r.U32(p.section.flags.At(r, code.section)); {
	case r.Err() != nil, flags&isStubs != 0:
	case flags&isHeap != 0:
		p.findJitted(r, &code, pc)
	default:
		return code, p.findPrecompiled(&code, pc)
	}
	return code, r.Err()
}

func (p *Process) findJitted(r *target.Reader, code *Code, pc addr) {
	const lastStubKind = 15
	code.body = p.startInHeap(r, r.Word(p.section.heap.At(r, code.section)), pc)
	if code.header = r.Word(code.body - wordSize); code.header <= lastStubKind {
		return
	}
	list := functions{
		base:  r.Word(p.section.begin.At(r, code.section)),
		start: p.header.functions.At(r, code.header), count: r.U32(p.header.count.At(r, code.header)),
	}
	if !list.find(r, code, pc) {
		r.Failf("%v lies between the runtime's methods", pc)
	}
}

// startInHeap returns where the piece of code that holds pc starts. The heap has a nibble for each 32 bytes, which
// is zero unless a piece starts there, and eight of them in a cell. A cell within a long piece may give the start outright.
func (p *Process) startInHeap(r *target.Reader, heap, pc addr) addr {
	const bucket, perCell, alignment, firstOutright, longestPiece = 32, 8, 4, 9, 1 << 26
	base, cells := r.Word(p.codeHeap.base.At(r, heap)), r.Word(p.codeHeap.nibbles.At(r, heap))
	offset := pc - base
	for at := offset / bucket; at <= offset/bucket && offset-at*bucket < longestPiece && r.Err() == nil; at-- {
		cell := addr(r.U32(cells + at/perCell*4))
		if cell&15 >= firstOutright {
			return base + cell&^15 + (cell&15-firstOutright)*alignment
		}
		if cell == 0 {
			at -= at % perCell
		} else if nibble := cell >> (4 * (perCell - 1 - at%perCell)) & 15; nibble != 0 && at*bucket+(nibble-1)*alignment <= offset {
			return base + at*bucket + (nibble-1)*alignment
		}
	}
	r.Failf("no method starts before %v", pc)
	return 0
}

// functions is a list, in order, of the begin, the end and the unwind codes of each, as offsets from base.
type functions struct {
	base, start addr
	count       uint32
}

const functionSize = 12

// last returns the index of the last function that starts at or before pc, or -1.
func (list functions) last(r *target.Reader, pc addr) int {
	return sort.Search(int(list.count), func(i int) bool { return list.base+addr(r.U32(list.start+addr(i)*functionSize)) > pc }) - 1
}

// find gives code the function that holds pc, if there is one.
func (list functions) find(r *target.Reader, code *Code, pc addr) bool {
	index := list.last(r, pc)
	if index < 0 {
		return false
	}
	field := func(n addr) addr { return list.base + addr(r.U32(list.start+addr(index)*functionSize+4*n)) }
	span, codes := assembly.Span{Start: field(0), End: field(1)}, field(2)
	if r.Err() != nil || !span.Contains(pc) {
		return false
	}
	code.Span, code.UnwindCodes, code.index = span, codes, uint32(index)
	return true
}
