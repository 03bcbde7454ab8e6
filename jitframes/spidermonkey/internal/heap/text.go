package heap

import (
	"strings"
	"unicode"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// LinearString reads a JSString whose characters are in one piece, as every atom's are.
func (h *Heap) LinearString(r *target.Reader, at addr) string {
	text, length := h.stringStart(r, at, process.MaxText)
	if length > process.MaxText {
		text += "…"
	}
	return text
}

// stringStart reads up to limit characters of such a string, and its whole length.
func (h *Heap) stringStart(r *target.Reader, at addr, limit int) (text string, length int) {
	chars, isLatin1, length := h.charsOf(r, at, limit)
	if isLatin1 {
		return target.Latin1(chars), length
	}
	return target.UTF16(chars), length
}

func (h *Heap) charsOf(r *target.Reader, at addr, limit int) (start []byte, isLatin1 bool, length int) {
	l := &h.Layout.Text
	flags, length, chars := int(r.U32(at)), int(r.U32(l.Length.At(r, at))), l.Chars.At(r, at)
	if flags&l.LinearFlag.Get(r) == 0 {
		r.Failf("%v is not a flat string", at)
	}
	if flags&l.InlineFlag.Get(r) == 0 {
		chars = r.Word(chars)
	}
	if flags&l.Latin1Flag.Get(r) != 0 {
		return r.Bytes(chars, min(length, limit)), true, length
	}
	return r.Bytes(chars, 2*min(length, limit)), false, length
}

// anyString reads up to limit units of a string, and reports whether more follow.
// It walks a rope from the left, and stops short after so many steps.
func (h *Heap) anyString(r *target.Reader, at addr, limit, steps int) (start string, more bool) {
	const ropeLeft, ropeRight = 8, 16
	l := &h.Layout.Text
	lengthOf := func(part addr) int { return int(r.U32(l.Length.At(r, part))) }
	var units []byte // in UTF-16, since the halves of a character may be in two pieces
	for pending := []addr{at}; len(units)/2 < limit && len(pending) > 0 && steps > 0 && r.Err() == nil; steps-- {
		part := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; int(cellHeader(r, part))&l.LinearFlag.Get(r) == 0 {
			left, right := r.Word(part+ropeLeft), r.Word(part+ropeRight)
			// Each half is shorter than the whole, so a ring soon shows.
			if a, b := lengthOf(left), lengthOf(right); a == 0 || b == 0 || a+b != lengthOf(part) {
				r.Failf("the rope at %v is damaged", part)
			}
			pending = append(pending, right, left)
		} else if chars, isLatin1, _ := h.charsOf(r, part, limit-len(units)/2); isLatin1 {
			for _, char := range chars {
				units = append(units, char, 0)
			}
		} else {
			units = append(units, chars...)
		}
	}
	return target.UTF16(units), len(units)/2 < lengthOf(at)
}

// probedName reads a function's atom with a borrowed layout. An atom is Latin-1
// whenever it can be, so text of the wrong width shows: as zero bytes one way, and
// as an unexplained flag the other.
func (h *Heap) probedName(r *target.Reader, atom addr) string {
	const (
		atomFlag      = 1 << 3
		encodingFlags = 0x7e00  // those among which the one for Latin-1 has moved
		bufferFlag    = 1 << 12 // one of those, which later versions set on strings that are not inline
	)
	flags, narrow := int(r.U32(atom)), false
	if flags&h.Layout.Text.InlineFlag.Get(r) == 0 {
		flags &^= bufferFlag
	}
	for _, l := range append([]*layout.Layout{h.Layout}, h.Layout.Neighbours...) {
		if flag := l.Text.Latin1Flag.Get(r); flags&atomFlag != 0 && flags&flag != 0 {
			narrow = h.Layout.Text.Latin1Flag.Fill(layout.Probed(addr(flag)))
			break
		}
	}
	name := h.LinearString(r, atom)
	wide := flags&encodingFlags == 0 && strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxLatin1 })
	if flags&atomFlag == 0 || !narrow && !wide || strings.ContainsFunc(name, unicode.IsControl) {
		r.Failf("this version's strings are not laid out like any known")
	}
	return name
}
