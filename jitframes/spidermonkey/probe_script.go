package spidermonkey

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"
)

const (
	firstFixedSlot, lastSourceSlot = 24, 56 // where a ScriptSourceObject may keep its source

	atomFlag = 1 << 3
	// encodingFlags are the bits of a string's flags among which the one for Latin-1 has moved.
	encodingFlags = 0x7e00
	bufferFlag    = 1 << 12 // one of those, which later versions set on strings that are not inline

	extentSize = 4 * u32Size // the offsets into the source that precede a script's first line
)

var (
	errNameUnproven  = errors.New("this version's strings are not laid out like any known")
	errFileUnproven  = errors.New("no file name was found in the script's source")
	errLinesUnproven = errors.New("this version's source notes are not of any known format")
)

// probedName reads a function's atom with a borrowed layout. An atom is Latin-1
// whenever it can be, so text of the wrong width shows: as zero bytes one way, and
// as an unexplained flag the other.
func (v *view) probedName(atom addr) (string, error) {
	r := v.mem.Reader()
	flags := r.U32(atom)
	if flags&atomFlag == 0 {
		return "", errNameUnproven
	}
	if flags&v.layout.text.inlineFlag == 0 {
		flags &^= bufferFlag
	}
	narrow := false
	for _, l := range append([]*layout{v.layout}, v.layout.neighbours...) {
		if narrow = flags&l.text.latin1Flag != 0; narrow {
			v.layout.text.latin1Flag = l.text.latin1Flag
			break
		}
	}
	name, err := v.linearString(atom)
	wide := flags&encodingFlags == 0 && strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxLatin1 })
	if err != nil || !narrow && !wide || strings.ContainsFunc(name, unicode.IsControl) {
		return "", errNameUnproven
	}
	return name, nil
}

// probeSource finds the ScriptSource behind a source object, and its file name:
// the first of its shared strings that is terminated, as the source text is not.
// A later one names the file that called eval.
func (v *view) probeSource(object addr) error {
	l := &v.layout.script
	r := v.mem.Reader()
	if !v.layout.borrowed && v.isFileName(r.Word(r.Word(object+l.source)+l.filename.box)) {
		return nil
	}
	for slot := addr(firstFixedSlot); slot <= lastSourceSlot; slot += wordSize {
		r := v.mem.Reader()
		source := r.Word(object + slot)
		if !isPointer(source) {
			continue
		}
		offset, ok := v.findField(source, v.isFileName)
		if !ok {
			continue
		}
		l.source, l.display, l.filename = slot, l.display.moved(offset-l.filename.box), l.filename.moved(offset-l.filename.box)
		if v.layout.borrowed {
			// The introducer's file comes between the two, after a hash if there is one.
			l.display.box = offset + 3*wordSize
			if next := r.Word(source + offset + wordSize); next == 0 || v.isFileName(next) {
				l.display.box -= wordSize
			}
		}
		return nil
	}
	return errFileUnproven
}

func (o optional) moved(by addr) optional {
	if o.box += by; o.present != 0 {
		o.present += by
	}
	return o
}

// isFileName reports whether box holds a C string with its terminator.
func (v *view) isFileName(box addr) bool {
	l, r := &v.layout.text, v.mem.Reader()
	chars, length := r.Word(box+l.boxChars), r.Word(box+l.boxLength)
	if length < 2 || r.U8(chars+length-1) != 0 {
		return false
	}
	return !bytes.Contains(readBytes(r, chars, min(length-1, maxText)), []byte{0}) && r.Err() == nil
}

// probedLines decodes source notes with a borrowed layout. Every neighbour whose
// format fits must give the same lines.
func (v *view) probedLines(s *script, notes []byte, firstLine int, codeLength uint32) (lineTable, error) {
	r := v.mem.Reader()
	extent := s.at + v.layout.script.firstLine - extentSize
	start, end, outerStart, outerEnd := r.U32(extent), r.U32(extent+u32Size), r.U32(extent+2*u32Size), r.U32(extent+3*u32Size)
	if firstLine == 0 || !slices.IsSorted([]uint32{outerStart, start, end, outerEnd}) || start == end {
		return nil, errors.New("this version's scripts are not laid out like any known")
	}
	// A script cannot have more lines than characters.
	outside := func(at lineStart) bool {
		return at.offset > uint64(codeLength) || at.line > firstLine+int(outerEnd-outerStart)
	}
	var found lineTable
	for _, l := range v.layout.neighbours {
		lines, err := l.notes.decode(notes, firstLine)
		if err != nil || slices.ContainsFunc(lines, outside) {
			continue
		}
		if found != nil && !slices.Equal(found, lines) {
			return nil, errors.New("the script's source notes can be read in two ways")
		}
		found = lines
	}
	if found == nil {
		return nil, errLinesUnproven
	}
	return found, nil
}
