package clr

import (
	"math/bits"
	"sort"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
)

// A compiledImage is the ReadyToRun code of an assembly, or of several.
type compiledImage struct {
	mem *target.Memory
	// info is the runtime's record of it.
	info addr
	functions
	// The image's sections. Those that it lacks are empty.
	handlers, debugInfo assembly.Span
	isSplit             bool
	err                 error
}

func (p *Process) compiledImage(section addr) *compiledImage {
	return p.images.Get(p.mem, section, func() *compiledImage {
		r := p.mem.Reader()
		module := r.Word(p.section.module.At(r, section))
		im := &compiledImage{info: r.Word(p.compiled.composite.At(r, r.Word(p.module.compiled.At(r, module))))}
		im.functions = functions{
			base:  r.Word(p.section.begin.At(r, section)),
			start: r.Word(p.compiled.functions.At(r, im.info)), count: r.U32(p.compiled.count.At(r, im.info)),
		}
		header := r.Word(p.compiled.header.At(r, im.info))
		if im.err = r.Err(); im.err != nil {
			return im
		}
		if owner := p.Module(module); owner.base == im.base {
			im.mem = owner.mem
		} else {
			// A composite image has the code of several assemblies.
			im.mem, _ = p.viewOf(placement{base: im.base, mapped: true}, func(file *target.Memory, _ bool) error { return im.readHeader(file, header) })
		}
		im.err = im.readHeader(im.mem, header)
		return im
	})
}

// readHeader finds the image's sections. It fails unless they are those that the runtime has recorded.
func (im *compiledImage) readHeader(mem *target.Memory, header addr) error {
	const magic, countAt, listAt, entrySize, maxSections = 0x525452, 12, 16, 12, 256
	const functionList, handlerList, debugInfo, hotColdMap = 102, 104, 105, 120
	r, agrees := mem.Reader(), im.count == 0
	if r.U32(header) != magic {
		r.Failf("there is no ReadyToRun header at %v", header)
	}
	for i := range addr(min(r.U32(header+countAt), maxSections)) {
		entry := header + listAt + i*entrySize
		switch span := assembly.SpanOf(im.base+addr(r.U32(entry+4)), r.U32(entry+8)); r.U32(entry) {
		case functionList:
			agrees = span.Start == im.start && (span.End-span.Start)/functionSize == addr(im.count)
		case handlerList:
			im.handlers = span
		case debugInfo:
			im.debugInfo = span
		case hotColdMap:
			im.isSplit = span.End > span.Start
		}
	}
	if !agrees {
		r.Failf("the ReadyToRun image at %v has other functions than were loaded", im.base)
	}
	return r.Err()
}

// findPrecompiled leaves code a stub if pc is in no function, as the image's thunks are not.
func (p *Process) findPrecompiled(code *Code, pc addr) error {
	im := p.compiledImage(code.section)
	if code.Precompiled = true; im.err != nil {
		return im.err
	}
	r := im.mem.Reader()
	code.Mem, code.MayBeSplit = im.mem, im.isSplit
	im.find(r, code, pc)
	return r.Err()
}

// bodyOf returns the start of the method that a function belongs to, and the kind of handler that it is, if any.
// The methods that have handlers are listed in order, each with its first clause. One more entry ends the last.
func (im *compiledImage) bodyOf(r *target.Reader, function addr) (body addr, handler string) {
	const entrySize = 8
	field := func(entry int, at addr) addr {
		return im.base + addr(r.U32(im.handlers.Start+addr(entry)*entrySize+at))
	}
	methods := int(im.handlers.End-im.handlers.Start)/entrySize - 1
	entry := sort.Search(max(methods, 0), func(i int) bool { return field(i, 0) > function }) - 1
	if entry >= 0 && field(entry, 0) != function {
		body, first := field(entry, 0), field(entry, 4)
		if handler = precompiledClauses.handlerAt(r, first, (field(entry+1, 4)-first)/precompiledClauses.size, function-body); handler != "" {
			return body, handler
		}
	}
	return function, ""
}

// methodAt returns the MethodDesc that the runtime has prepared to run the code at entry. Only this table has
// them all: the image's own lacks generic methods. Few pages of it are read, since a small dump has few.
func (p *Process) methodAt(r *target.Reader, im *compiledImage, entry addr) addr {
	const bucketSize, keys, valuesAt, maxTries = 64, 4, 32, 1 << 10
	table := r.Word(p.compiled.entries.At(r, im.info))
	count := r.U32(table)
	if count > 1 {
		hash, stride := uint32(entry>>2), 1+(uint32(entry>>5)+1)%(count-1)
		for range min(count, maxTries) {
			bucket := table + (1+addr(hash%count))*bucketSize
			for i := range addr(keys) {
				if r.Word(bucket+i*wordSize) == entry {
					return r.Word(bucket+valuesAt+i*wordSize) << 1
				}
			}
			hash += stride
		}
	}
	r.Failf("the runtime has no method that starts at %v", entry)
	return 0
}

// debugInfoOf returns the address of a method's debug information, or zero. That section is a sparse
// array: an offset for each 16 functions, and from there a binary tree with four levels.
func (im *compiledImage) debugInfoOf(r *target.Reader, body addr) addr {
	const block, hasLow, hasHigh = 16, 1, 2
	if im.debugInfo.Start == im.debugInfo.End {
		return 0
	}
	index := addr(im.last(r, body))
	header, offsets := varying(r, im.debugInfo.Start)
	if index >= header>>2 {
		return 0
	}
	width := addr(1) << min(header&3, 2)
	at := offsets + addr(r.Uint(offsets+index/block*width, int(width)))
	for bit := addr(block / 2); bit > 0; bit >>= 1 {
		switch node, next := varying(r, at); {
		case index&bit != 0 && node&hasHigh != 0:
			at += node >> 2
		case index&bit == 0 && node&hasLow != 0:
			at = next
		case node == index%block<<2: // the only leaf below here
			at, bit = next, 0
		default:
			return 0
		}
	}
	// Methods with the same information share it.
	back, own := varying(r, at)
	if back != 0 {
		return at - back
	}
	return own
}

// varying reads a number whose lowest bits have a one for each further byte.
func varying(r *target.Reader, at addr) (n, next addr) {
	size := min(bits.TrailingZeros8(^r.U8(at)), 4) + 1
	if size == 5 {
		return addr(r.U32(at + 1)), at + 5
	}
	return addr(r.Uint(at, size)) >> size, at + addr(size)
}
