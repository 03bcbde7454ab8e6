package clr

import (
	"errors"
	"math"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

// The offsets of code that stands for no IL.
const (
	Epilogue = -3
	Prologue = -2
	Unmapped = -1
)

// A Bound is where the code of a statement, or of a part of one, starts.
type Bound struct {
	PC addr
	// IL is an offset in the method's intermediate language, or one of the above.
	IL int
}

// Bounds lists those of a method, in the order of their pcs.
func (p *Process) Bounds(code *Code, m *Method) ([]Bound, error) {
	r, info := code.Mem.Reader(), addr(0)
	if code.Precompiled {
		info = p.compiledImage(code.section).debugInfoOf(r, m.body)
	} else if info = r.Word(p.header.debugInfo.At(r, code.header)); info != 0 {
		info = p.skipExtras(r, info)
	}
	if info == 0 || r.Err() != nil {
		return nil, r.Err()
	}
	list, isPacked := readBounds(r, info), p.boundsArePacked.Get(r) != 0
	if r.Err() != nil {
		return nil, r.Err()
	}
	return parseBounds(list, isPacked, m.body)
}

// skipExtras passes over what the JIT has put first: the frame of a loop that may be replaced, and a tree of inlined calls.
func (p *Process) skipExtras(r *target.Reader, info addr) addr {
	const hasPatchpoints, hasInlining = 1, 2
	flags, at := r.U8(info), info+1
	if flags&hasPatchpoints != 0 {
		at += addr(p.patchpoints.size.Get(r)) + 4*addr(r.U32(p.patchpoints.locals.At(r, at)))
	}
	if flags&hasInlining != 0 {
		at += 4 + addr(r.U32(at))
	}
	if flags&^(hasPatchpoints|hasInlining) != 0 {
		r.Failf("the debug information at %v has an unknown form", info)
	}
	return at
}

// readBounds returns the list that follows the sizes of itself and of the variables.
func readBounds(r *target.Reader, info addr) []byte {
	const maxSize = 1 << 20
	in := nibbles{next: func() byte { info++; return r.U8(info - 1) }}
	size, skipped := in.number(), uint64(0)
	if size == math.MaxUint32 {
		// A profiler has changed the IL, and a second list has the original offsets.
		skipped, size = in.number(), in.number()
	}
	if in.number(); size > maxSize {
		r.Failf("the debug information at %v is too large", info)
	}
	return r.Bytes(info+addr(skipped), int(size))
}

// parseBounds leaves out the entries that only mark a call.
func parseBounds(list []byte, isPacked bool, pc addr) (bounds []Bound, err error) {
	const marksCall, packedMarksCall, packedFlagBits, widest = 16, 1, 2, 32
	if len(list) == 0 {
		return nil, nil
	}
	data := decode.At(list, 0)
	in := nibbles{next: data.U8}
	count := in.number()
	entry := func() (step, il uint64, isCall bool) { return in.number(), in.number(), in.number()&marksCall != 0 }
	if isPacked {
		stepBits, ilBits, packed := in.number()+1, in.number()+1, bitStream{data: &data}
		if max(stepBits, ilBits) > widest {
			return nil, errors.New("the debug information is damaged")
		}
		entry = func() (step, il uint64, isCall bool) {
			isCall = packed.take(packedFlagBits)&packedMarksCall != 0
			return packed.take(stepBits), packed.take(ilBits), isCall
		}
	}
	for ; count > 0 && !data.Failed(); count-- {
		step, il, isCall := entry()
		if pc += addr(step); !isCall {
			bounds = append(bounds, Bound{pc, int(il) + Epilogue})
		}
	}
	if data.Failed() {
		return nil, data.Err()
	}
	return bounds, nil
}

// nibbles has numbers in groups of three bits, highest first. A nibble's fourth bit says that more follow.
type nibbles struct {
	next    func() byte
	held    byte
	hasHigh bool
}

func (in *nibbles) number() (n uint64) {
	const longest, more = 11, 8
	for range longest {
		if in.hasHigh = !in.hasHigh; in.hasHigh {
			in.held = in.next()
		} else {
			in.held >>= 4
		}
		if n = n<<3 | uint64(in.held&7); in.held&more == 0 {
			break
		}
	}
	return n
}

// A bitStream has its lowest bits first.
type bitStream struct {
	data        *decode.Cursor
	held, count uint64
}

func (in *bitStream) take(width uint64) uint64 {
	for ; in.count < width; in.count += 8 {
		in.held |= uint64(in.data.U8()) << in.count
	}
	n := in.held & (1<<width - 1)
	in.held, in.count = in.held>>width, in.count-width
	return n
}
