package heap

import (
	"errors"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
)

var errFileUnproven = errors.New("no file name was found in the script's source")

// An origin is where a script came from.
type origin struct {
	file   string // or the name that it gave itself
	source *source
	extent extent
}

func (h *Heap) originOf(script addr) (origin, error) {
	return h.origins.Get(h.Mem, script, func() (origin, error) {
		l, r := &h.Layout.Script, h.Mem.Reader()
		object := r.Word(l.SourceObject.At(r, script))
		if proven := &h.Layout.Proven.Source; r.Err() == nil && !*proven {
			if *proven = h.probeSource(object); !*proven {
				return origin{}, errFileUnproven
			}
		}
		source := r.Word(l.Source.At(r, object))
		// A name that cannot be read must not pass for none.
		var display []byte
		r.Fail(h.Mem.TrackReadFaults(func() { display = h.sharedString(h.Mem.Reader(), source, &l.Display) }))
		file := target.UTF16(display)
		if file == "" {
			file = string(h.sharedString(r, source, &l.Filename))
		}
		extent := h.extentOf(r, script)
		return origin{strings.TrimSuffix(file, "\x00"), h.Sources.handle(h.View, r, source, extent), extent}, r.Err()
	})
}

// sharedString reads the bytes of a string that a ScriptSource may have, with its terminator.
func (h *Heap) sharedString(r *target.Reader, source addr, field *layout.Optional) []byte {
	l, box := &h.Layout.Text, r.Word(field.Box.At(r, source))
	if box == 0 || !field.Present.Is(0) && r.U8(field.Present.At(r, source)) == 0 {
		return nil
	}
	return r.Bytes(r.Word(l.BoxChars.At(r, box)), int(min(r.Word(l.BoxLength.At(r, box)), 2*process.MaxText)))
}

// probeSource finds the ScriptSource behind a source object, and its file name:
// the first of its shared strings that is terminated, as the source text is not.
// A later one names the file that called eval.
func (h *Heap) probeSource(object addr) bool {
	const firstSlot, lastSlot = 24, 56 // where a ScriptSourceObject may keep its source
	l, r := &h.Layout.Script, h.Mem.Reader()
	if !h.Layout.Borrowed && h.isFileName(r.Word(l.Filename.Box.At(r, r.Word(l.Source.At(r, object))))) {
		return true
	}
	for slot := addr(firstSlot); slot <= lastSlot; slot += wordSize {
		r.Reset()
		source := r.Word(object + slot)
		if !process.IsPointer(source) {
			continue
		}
		offset, ok := h.FindField(source, h.isFileName)
		if !ok {
			continue
		}
		l.Source.Fill(layout.Probed(slot))
		moved := offset - l.Filename.Box.At(r, 0)
		for _, field := range []*layout.Field{&l.Filename.Box, &l.Display.Box, &l.Filename.Present, &l.Display.Present} {
			if !field.Is(0) {
				field.Fill(layout.Probed(field.At(r, moved)))
			}
		}
		if h.Layout.Borrowed {
			// The introducer's file comes between the two, after a hash if there is one.
			display := offset + 3*wordSize
			if next := r.Word(source + offset + wordSize); next == 0 || h.isFileName(next) {
				display -= wordSize
			}
			l.Display.Box.Fill(layout.Probed(display))
		}
		return true
	}
	return false
}

// isFileName reports whether box holds a C string with its terminator.
func (h *Heap) isFileName(box addr) bool {
	l, r := &h.Layout.Text, h.Mem.Reader()
	chars, length := r.Word(l.BoxChars.At(r, box)), r.Word(l.BoxLength.At(r, box))
	return length >= 2 && r.U8(chars+length-1) == 0 && !slices.Contains(r.Bytes(chars, int(min(length-1, process.MaxText))), 0) && r.Err() == nil
}
