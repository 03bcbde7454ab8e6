package heap

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

const (
	tracksLengthFlag, mayShrinkFlag = 1, 2    // of a view
	growableSharedFlags             = 16 | 32 // of a buffer
	maxBufferSize                   = 1 << 53
	// maxTransitions bounds the way back from a map to its constructor's first.
	maxTransitions = 1 << 11
)

// scalarOf goes by the built-in constructor, which the map of a subclass has too. The numbers of the kinds of elements differ between versions.
func (r Reader) scalarOf(array addr) js.Scalar {
	maker := mapOf(r.Reader, array)
	for i := 0; i < maxTransitions && r.heap.Is(maker, r.layout.Type.Map); i++ {
		maker = r.Field(maker, r.layout.Object.Constructor)
	}
	f := r.heap.Function(r.sharedOf(maker))
	s, known := js.Scalars[f.Name]
	if !known || !f.IsBuiltin() {
		r.Failf("the typed array %v is of an unknown kind", array)
		s.Size = 1
	}
	return s
}

func (r Reader) openTypedArray(array addr, c *value.Contents) {
	l := &r.layout.View
	// A small one lies in the heap, and then External is an offset from Base.
	r.openScalars(r.scalarOf(array), r.Word(r.At(array, l.External))+r.Field(array, l.Base), r.viewSize(array), c)
}

// openBytes opens an ArrayBuffer or a DataView.
func (r Reader) openBytes(object addr, c *value.Contents) {
	l := r.layout
	if r.heap.Is(object, l.Class.Buffer) {
		r.openScalars(js.Byte, r.Word(r.At(object, l.Buffer.Data)), r.bufferSize(object), c)
		return
	}
	data := r.Word(r.At(r.Field(object, l.View.Buffer), l.Buffer.Data))
	r.openScalars(js.Byte, data+r.Word(r.At(object, l.View.Offset)), r.viewSize(object), c)
}

func (r Reader) openScalars(s js.Scalar, data addr, size uint64, c *value.Contents) {
	if size > maxBufferSize {
		r.Failf("no buffer has %d bytes", size)
	}
	h := r.heap
	c.Length = int(size) / s.Size
	c.Element = func(index int) value.Value {
		r := h.Reader()
		return r.orUnavailable(value.Text(s.Show(r.Uint(data+addr(index*s.Size), s.Size))))
	}
}

func (r Reader) bufferFlags(buffer addr) int {
	return int(r.U32(r.At(r.Expect(buffer, r.layout.Class.Buffer, "a buffer"), r.layout.Buffer.Flags)))
}

func (r Reader) bufferSize(buffer addr) uint64 {
	switch flags := r.bufferFlags(buffer); {
	case flags&r.Get(r.layout.Buffer.DetachedMask) != 0:
		return 0
	case flags&growableSharedFlags == growableSharedFlags:
		r.Failf("the size of a shared buffer that can grow is kept outside the heap")
	}
	return r.U64(r.At(buffer, r.layout.Buffer.Size))
}

// viewSize is zero if the buffer has been detached, or has shrunk from under the view.
func (r Reader) viewSize(view addr) uint64 {
	l := &r.layout.View
	buffer, offset, size := r.Field(view, l.Buffer), r.U64(r.At(view, l.Offset)), r.U64(r.At(view, l.Size))
	flags := r.U32(r.At(view, l.Flags))
	tracks := flags&tracksLengthFlag != 0
	if !tracks && flags&mayShrinkFlag == 0 && r.bufferFlags(buffer)&r.Get(r.layout.Buffer.DetachedMask) == 0 {
		return size // the buffer of one that lies in the heap is empty
	}
	switch whole := r.bufferSize(buffer); {
	case offset > whole, !tracks && size > whole-offset:
		return 0
	case tracks:
		return whole - offset
	}
	return size
}
