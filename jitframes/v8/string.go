package v8

import "github.com/jitbt/jitbt/internal/target"

// A string's instance type is a set of bits.
const (
	representationMask = 7
	sequentialString   = 0
	consString         = 1 // two strings joined
	externalString     = 2
	slicedString       = 3
	thinString         = 5 // stands for an equal string
	oneByteFlag        = 1 << 3
	uncachedFlag       = 1 << 4 // only a virtual call finds this external string's characters
)

const (
	// maxName bounds a name, in characters, as computed names and data URLs can be of any length.
	maxName = 4096
	// maxStringSteps bounds the objects visited for one string.
	maxStringSteps = 1024
	maxIndirection = 8
)

// A charRun is characters that lie side by side: Latin-1, or UTF-16.
type charRun struct {
	at            addr
	length, width int
}

func (r *runtime) isString(tagged addr) bool {
	t := r.typeOf(tagged)
	return t >= 0 && t < r.layout.names.text.firstOtherType
}

func (h heap) stringLength(s addr) int {
	if !h.isString(s) {
		h.Failf("%v is not a string", s)
	}
	return int(h.U32(fieldAt(s, h.layout.names.text.length)))
}

// flat finds the characters of a string that is in one piece.
func (h heap) flat(s addr) charRun {
	l := &h.layout.names.text
	length, skip := h.stringLength(s), 0
	for range maxIndirection {
		if h.stringLength(s) < skip+length || skip < 0 {
			break
		}
		t := h.typeOf(s)
		width := 2
		if t&oneByteFlag != 0 {
			width = 1
		}
		switch t & (representationMask | uncachedFlag) {
		case sequentialString:
			return charRun{fieldAt(s, l.chars+skip*width), length, width}
		case externalString:
			return charRun{h.field(s, l.cachedData) + addr(skip*width), length, width}
		case externalString | uncachedFlag:
			h.Failf("the embedder holds the string %v", s)
		case consString:
			s = h.field(s, l.first)
		case thinString:
			s = h.field(s, l.actual)
		case slicedString:
			s, skip = h.field(s, l.parent), skip+h.smi(s, l.offset)
		}
	}
	h.Failf("the string %v is not in one piece", s)
	return charRun{width: 1}
}

// chars reads at most limit characters of a run, from an index within it.
func (h heap) chars(run charRun, from, limit int) []byte {
	return h.Bytes(run.at+addr(from*run.width), min(run.length-from, limit)*run.width)
}

// text reads the first limit characters of a string.
func (h heap) text(s addr, limit int) string {
	l := &h.layout.names.text
	var units []byte // UTF-16, as a surrogate pair may span two pieces
	pending := []addr{s}
	for steps := 0; len(pending) > 0 && len(units) < 2*limit && h.Err() == nil; steps++ {
		if steps == maxStringSteps {
			h.Failf("the string %v has too many pieces", s)
		}
		piece := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if h.isString(piece) && h.typeOf(piece)&representationMask == consString {
			pending = append(pending, h.field(piece, l.second), h.field(piece, l.first))
			continue
		}
		run := h.flat(piece)
		units = appendUTF16(units, h.chars(run, 0, limit-len(units)/2), run.width)
	}
	return target.UTF16(units)
}

func appendUTF16(units, chars []byte, width int) []byte {
	if width == 2 {
		return append(units, chars...)
	}
	for _, c := range chars {
		units = append(units, c, 0)
	}
	return units
}

// name reads a name. One that is cut ends in an ellipsis.
func (h heap) name(s addr) string {
	if h.stringLength(s) > maxName {
		return h.text(s, maxName) + "…"
	}
	return h.text(s, maxName)
}

// stringIs reports whether a word is a string with the given ASCII text.
func (h heap) stringIs(tagged addr, text string) bool {
	return h.isString(tagged) && h.stringLength(tagged) == len(text) && h.text(tagged, len(text)) == text
}
