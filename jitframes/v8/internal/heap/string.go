package heap

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/target"
)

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
	// maxStringSteps bounds the objects visited for one string in a backtrace, and maxOpenedSteps for one that is opened.
	maxStringSteps = 1024
	maxOpenedSteps = 1 << 22
	maxIndirection = 8
	charsPerRead   = 1 << 20

	surrogateMask, leadSurrogate = 0xfc00, 0xd800
)

// A charRun is characters that lie side by side: Latin-1, or UTF-16.
type charRun struct {
	at            addr
	length, width int
}

func (r Reader) isString(tagged addr) bool {
	t := r.heap.TypeOf(tagged)
	return t != NoType && t < r.Get(r.layout.Type.FirstNonString)
}

func (r Reader) stringLength(s addr) int {
	if !r.isString(s) {
		r.Failf("%v is not a string", s)
	}
	return int(r.U32(r.At(s, r.layout.String.Length)))
}

// flat finds the characters of a string that is in one piece.
func (r Reader) flat(s addr) charRun {
	l := &r.layout.String
	length, skip := r.stringLength(s), 0
	for range maxIndirection {
		if r.stringLength(s) < skip+length || skip < 0 {
			break
		}
		t, width := r.heap.TypeOf(s), 2
		if t&oneByteFlag != 0 {
			width = 1
		}
		switch t & (representationMask | uncachedFlag) {
		case sequentialString:
			return charRun{r.At(s, l.Chars) + addr(skip*width), length, width}
		case externalString:
			return charRun{r.Word(r.At(s, l.CachedData)) + addr(skip*width), length, width}
		case externalString | uncachedFlag:
			r.Failf("the embedder holds the string %v", s)
		case consString:
			s = r.Field(s, l.First)
		case thinString:
			s = r.Field(s, l.Actual)
		case slicedString:
			s, skip = r.Field(s, l.Parent), skip+r.Smi(r.Field(s, l.Offset))
		}
	}
	r.Failf("the string %v is not in one piece", s)
	return charRun{width: 1}
}

// chars reads at most limit characters of a run, from an index within it.
func (r Reader) chars(run charRun, from, limit int) []byte {
	return r.Bytes(run.at+addr(from*run.width), min(run.length-from, limit)*run.width)
}

// excerpt is chars as text.
func (r Reader) excerpt(run charRun, from, limit int) string {
	return target.UTF16(appendUTF16(nil, r.chars(run, from, limit), run.width))
}

// wholeText reads a run of any length.
func (r Reader) wholeText(run charRun) string {
	var text strings.Builder
	for from := 0; from < run.length && r.Err() == nil; {
		chars := r.chars(run, from, charsPerRead)
		n := len(chars) / run.width
		if n == charsPerRead && charAt(chars, n-1, run.width)&surrogateMask == leadSurrogate {
			n-- // it goes with the next
		}
		if chars, from = chars[:n*run.width], from+n; run.width == 1 && !slices.ContainsFunc(chars, func(c byte) bool { return c >= utf8.RuneSelf }) {
			text.Write(chars)
		} else {
			text.WriteString(target.UTF16(appendUTF16(nil, chars, run.width)))
		}
	}
	return text.String()
}

// units is wholeText in UTF-16.
func (r Reader) units(run charRun) (units []uint16) {
	for len(units) < run.length && r.Err() == nil {
		chars := r.chars(run, len(units), charsPerRead)
		units = slices.Grow(units, len(chars)/run.width)
		for i := range len(chars) / run.width {
			units = append(units, uint16(charAt(chars, i, run.width)))
		}
	}
	return units
}

// text reads the first limit characters of a string.
func (r Reader) text(s addr, limit int) string { return r.textWithin(s, limit, maxStringSteps) }

type textKey struct {
	s     addr
	limit int
}

type readText struct {
	text string
	err  error
}

// longText is text for a string that has been asked for, and may have been built a character at a time.
func (h *Heap) longText(s addr, limit int) (string, error) {
	read := h.texts.Get(h.Space.Mem, textKey{s, limit}, func() readText {
		r := h.Reader()
		return readText{r.textWithin(s, limit, maxOpenedSteps), r.Err()}
	})
	return read.text, read.err
}

func (r Reader) textWithin(s addr, limit, maxSteps int) string {
	var units []byte // UTF-16, as a surrogate pair may span two pieces
	pending := []addr{s}
	for steps := 0; len(pending) > 0 && len(units) < 2*limit && r.Err() == nil; steps++ {
		if steps == maxSteps {
			r.Failf("the string %v has too many pieces", s)
		}
		piece := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if r.isString(piece) && r.heap.TypeOf(piece)&representationMask == consString {
			first, second := r.Field(piece, r.layout.String.First), r.Field(piece, r.layout.String.Second)
			whole, head, tail := r.stringLength(piece), r.stringLength(first), r.stringLength(second)
			if head+tail != whole || first == piece || second == piece {
				r.Failf("the halves of the string %v do not make it", piece)
			}
			pending = append(pending, second, first)
			continue
		}
		run := r.flat(piece)
		units = appendUTF16(units, r.chars(run, 0, limit-len(units)/2), run.width)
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
func (r Reader) name(s addr) string {
	if r.stringLength(s) > maxName {
		return r.text(s, maxName) + "…"
	}
	return r.text(s, maxName)
}

// optionalName is name for a word that may be zero or undefined instead.
func (r Reader) optionalName(tagged addr) string {
	if r.heap.IsUnset(tagged) {
		return ""
	}
	return r.name(tagged)
}

// IsUnset reports whether a field that may hold an object has a placeholder instead.
func (h *Heap) IsUnset(tagged addr) bool { return IsSmi(tagged) || h.Is(tagged, h.Layout.Type.Oddball) }

// stringIs reports whether a word is a string with the given ASCII text.
func (r Reader) stringIs(tagged addr, text string) bool {
	return r.isString(tagged) && r.stringLength(tagged) == len(text) && r.text(tagged, len(text)) == text
}
