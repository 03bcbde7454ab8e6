package heap

import (
	"cmp"
	"fmt"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/unwind"
)

const evalFlag = 1 // of a Script's flags

// A Script is one source text.
type Script struct {
	File    string
	FileErr error

	heap   *Heap
	object addr
	isEval bool
	// flagsErr says why isEval is unknown.
	flagsErr  error
	source    charRun
	sourceErr error
	// lines has the line on which each block starts.
	lines []int
	// columnOffset counts the characters before the script in its first line.
	columnOffset int
	// located spares the search for each frame of a recursion.
	located map[int]location
	// handle is nil if the script is known to have no text.
	handle unwind.Source
}

// Script reads a Script object. Each part of it may fail by itself.
func (h *Heap) Script(object addr) *Script {
	return h.scripts.Get(h.Space.Mem, object, func() *Script {
		l, r := &h.Layout.Script, h.Reader()
		s := &Script{heap: h, object: object, lines: []int{1}, located: map[int]location{}}
		s.flagsErr = r.check(func() { s.isEval = l.Flags.Known() && r.Smi(r.Field(object, l.Flags))&evalFlag != 0 })

		// A "//# sourceURL" comment makes the text a file of its own.
		var url, file string
		urlErr := r.check(func() {
			if l.SourceURL.Known() {
				url = r.optionalName(r.Field(object, l.SourceURL))
			}
		})
		if s.FileErr = r.check(func() { file = cmp.Or(url, r.optionalName(r.Field(object, l.Name)), "<anonymous>") }); s.FileErr == nil {
			s.File = file
		}

		r.Reset()
		s.sourceErr = r.check(func() {
			if url == "" {
				s.lines[0] += r.Smi(r.Field(object, l.LineOffset))
				s.columnOffset = r.Smi(r.Field(object, l.ColumnOffset))
			}
			s.source = r.flat(r.Field(object, l.Source))
		})
		if s.lines[0] != 1 || s.columnOffset != 0 {
			s.sourceErr = cmp.Or(urlErr, s.sourceErr)
		}
		if s.HasSource() || s.sourceErr != nil {
			s.handle = sourceHandle{h, object}
		}
		return s
	})
}

// HasSource reports whether there is any text. The script of a WebAssembly module has none.
func (s *Script) HasSource() bool { return s.source.length > 0 }

var loopKeyword = lazy.Regexp(`^(for|while|do)[^\w$]`)

// StartsLoop reports whether a loop's keyword is at an offset, which must be within the script.
func (s *Script) StartsLoop(offset int) bool {
	return loopKeyword().MatchString(s.heap.Reader().excerpt(s.source, offset, len("while(")))
}

// sourceHandle is an unwind.Source, and equal for all calls of a script.
type sourceHandle struct {
	heap   *Heap
	script addr
}

func (h sourceHandle) Ending(chars int) (string, error) {
	s, r := h.heap.Script(h.script), h.heap.Reader()
	if s.sourceErr != nil {
		return "", s.sourceErr
	}
	return r.excerpt(s.source, max(0, s.source.length-chars), chars), r.Err()
}

func (h sourceHandle) Text() (unwind.SourceText, error) {
	s, r := h.heap.Script(h.script), h.heap.Reader()
	if s.sourceErr != nil {
		return unwind.SourceText{}, s.sourceErr
	}
	if s.source.length > unwind.MaxSource {
		return unwind.SourceText{}, fmt.Errorf("the script has over %d characters", unwind.MaxSource)
	}
	text := r.wholeText(s.source)
	if r.Err() != nil {
		return unwind.SourceText{}, r.Err()
	}
	return unwind.SourceText{Text: text, LineOffset: s.lines[0] - 1, ColumnOffset: s.columnOffset}, nil
}
