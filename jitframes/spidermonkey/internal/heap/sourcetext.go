package heap

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

// The forms of a ScriptSource's text. The first eight have it: four in UTF-8 and
// four in UTF-16, of which every other one is compressed.
const firstWideForm, firstRetrievableForm, missingForm = 4, 8, 10

// chunkSize is how many bytes of a source are compressed apart from the others.
const chunkSize = 64 << 10

// lineBreaks end a line in JavaScript.
const lineBreaks = "\n\r\u2028\u2029"

var errSourceDamaged = errors.New("the script's source is damaged, or not laid out like any known")

// Sources has one handle for each ScriptSource. It outlives a stop, so that two looks at one call are equal.
type Sources struct{ known map[sourceKey]*source }

// A sourceKey has the engine's serial number, since addresses are reused.
type sourceKey struct {
	at addr
	id uint32
}

// A source is an unwind.Source.
type source struct {
	mem    *target.Memory
	layout *layout.Layout
	at     addr
	// first and last are the earliest and the latest of its scripts that were met in a
	// generation of memory. Each tells where the text stands in its file.
	first, last extent
	generation  uint64
	// chunk is the last that isLongAt has inflated. A source's text never changes.
	chunk      []byte
	chunkIndex int
}

func (all *Sources) handle(v *process.View, r *target.Reader, at addr, script extent) *source {
	const idOffset, maxKnown = 4, 1 << 12
	key := sourceKey{at, r.U32(at + idOffset)}
	if r.Err() != nil {
		return nil
	}
	s := all.known[key]
	if s == nil || s.mem != v.Mem {
		if all.known == nil || len(all.known) == maxKnown {
			all.known = map[sourceKey]*source{}
		}
		s = &source{mem: v.Mem, layout: v.Layout, at: at, first: script, last: script}
		all.known[key] = s
	}
	switch {
	case s.generation != v.Mem.Generation():
		s.first, s.last, s.generation = script, script, v.Mem.Generation()
	case script.start < s.first.start:
		s.first = script
	case script.start > s.last.start:
		s.last = script
	}
	return s
}

// A storedText is a source's text as it is kept now.
type storedText struct {
	bytes        addr
	stored       int // how many of those there are
	size, unit   int // in bytes, of the text and of one of its units
	isCompressed bool
}

func (s *source) stored(r *target.Reader) storedText {
	l, boxes := &s.layout.Script, &s.layout.Text
	form := r.U8(l.TextForm.At(r, s.at))
	switch {
	case form > missingForm:
		r.Fail(errSourceDamaged)
	case form == missingForm:
		r.Failf("the engine has discarded the script's source")
	case form >= firstRetrievableForm:
		r.Failf("the engine leaves the script's source to the program that embeds it")
	}
	box := r.Word(l.TextBox.At(r, s.at))
	t := storedText{bytes: r.Word(boxes.BoxChars.At(r, box)), unit: 1 + int(form/firstWideForm), isCompressed: form%2 == 0}
	stored := r.U64(boxes.BoxLength.At(r, box))
	units := stored / uint64(t.unit)
	if t.isCompressed {
		units = r.U64(l.TextLength.At(r, s.at))
	}
	if units < uint64(max(s.first.end, s.last.end, s.last.start)) || stored>>target.UserBits != 0 {
		r.Fail(errSourceDamaged)
	} else if units > unwind.MaxSource {
		r.Failf("the script has over %d characters", unwind.MaxSource)
	}
	t.stored, t.size = int(stored), int(units)*t.unit
	return t
}

// readChunk returns chunkSize bytes of the text, or what is left of it.
func (t storedText) readChunk(r *target.Reader, index int) []byte {
	size := min(chunkSize, t.size-index*chunkSize)
	if !t.isCompressed {
		return r.Bytes(t.bytes+addr(index*chunkSize), size)
	}
	// The length of the deflated chunks comes before them, and where each ends after them.
	ends := t.bytes + (addr(r.U32(t.bytes))+u32Size-1)&^(u32Size-1)
	start, end := u32Size, int(r.U32(ends+addr(index*u32Size)))
	if index > 0 {
		start = int(r.U32(ends + addr((index-1)*u32Size)))
	}
	if start >= end || end > t.stored || end-start > 2*chunkSize {
		r.Fail(errSourceDamaged)
	}
	deflated := r.Bytes(t.bytes+addr(start), end-start)
	if r.Err() != nil {
		return nil
	}
	chunk := make([]byte, size)
	if _, err := io.ReadFull(flate.NewReader(bytes.NewReader(deflated)), chunk); err != nil {
		r.Fail(fmt.Errorf("the script's compressed source is damaged: %w", err))
	}
	return chunk
}

func (t storedText) decode(units []byte) string {
	if t.unit == 1 {
		return string(units)
	}
	return target.UTF16(units)
}

// Text implements unwind.Source.
func (s *source) Text() (unwind.SourceText, error) {
	const copies = 4 // that decoding makes
	r := s.mem.Reader()
	t := s.stored(r)
	if r.Err() == nil {
		r.Fail(limits.Afford(copies * t.size))
	}
	// The size may be damaged, so room is taken only for what can be read.
	var chunks [][]byte
	for i := 0; i*chunkSize < t.size && r.Err() == nil; i++ {
		chunks = append(chunks, t.readChunk(r, i))
	}
	if r.Err() != nil {
		return unwind.SourceText{}, r.Err()
	}
	units := bytes.Join(chunks, nil)
	// With another version's layout, the wrong width would show at once in a text that starts in ASCII.
	if s.layout.Borrowed && len(units) > 1 && (units[1] == 0) != (t.unit == 2) || t.unit == 1 && !utf8.Valid(units) {
		return unwind.SourceText{}, errSourceDamaged
	}
	before := t.decode(units[:s.first.start*t.unit])
	text := unwind.SourceText{Text: t.decode(units), LineOffset: s.first.line - 1 - countLines(before)}
	if s.last.line-1-countLines(t.decode(units[:s.last.start*t.unit])) != text.LineOffset {
		return unwind.SourceText{}, errSourceDamaged
	}
	if !strings.ContainsAny(before, lineBreaks) {
		text.ColumnOffset = max(0, s.first.column-s.layout.Notes.Origin-len(utf16.Encode([]rune(before))))
	}
	return text, nil
}

func countLines(text string) (count int) {
	for _, end := range lineBreaks {
		count += strings.Count(text, string(end))
	}
	return count - strings.Count(text, "\r\n")
}

// isLongAt reports whether the line that has a unit is known to be long.
func (s *source) isLongAt(position int) bool {
	const reach = utf8.UTFMax * (unwind.LongLine + 1)
	r := s.mem.Reader()
	t := s.stored(r)
	at := position * t.unit
	if r.Err() != nil || at > t.size {
		return false
	}
	before, after := t.decode(s.slice(r, t, max(0, at-reach), at)), t.decode(s.slice(r, t, at, min(t.size, at+reach)))
	if end := strings.IndexAny(after, lineBreaks); end >= 0 {
		after = after[:end]
	}
	line := before[strings.LastIndexAny(before, lineBreaks)+1:] + after
	return r.Err() == nil && utf8.RuneCountInString(line) > unwind.LongLine
}

// slice returns a few bytes of the text.
func (s *source) slice(r *target.Reader, t storedText, from, to int) (units []byte) {
	if !t.isCompressed {
		return r.Bytes(t.bytes+addr(from), to-from)
	}
	for at := from; at < to; at = from + len(units) {
		if index := at / chunkSize; s.chunk == nil || s.chunkIndex != index {
			chunk := t.readChunk(r, index)
			if r.Err() != nil {
				return nil
			}
			s.chunk, s.chunkIndex = chunk, index
		}
		if at%chunkSize >= len(s.chunk) {
			r.Fail(errSourceDamaged)
			return nil
		}
		rest := s.chunk[at%chunkSize:]
		units = append(units, rest[:min(len(rest), to-at)]...)
	}
	return units
}
