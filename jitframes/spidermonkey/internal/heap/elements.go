package heap

import (
	"iter"
	"math"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// The header of an object's dense elements lies before them. Each field is a u32.
const usedBefore, capacityBefore, lengthBefore = 12, 8, 4

// dense returns an object's dense elements, and how many have been written.
func (o *object) dense(r *target.Reader) (elements addr, used int) {
	elements = r.Word(o.Layout.Objects.Elements.At(r, o.at))
	if used = int(r.U32(elements - usedBefore)); used > int(r.U32(elements-capacityBefore)) {
		r.Failf("the elements of %v are damaged", o.at)
	}
	return elements, used
}

// indexed yields the elements that the object has, dense or sparse, by rising index.
func (o *object) indexed(r *target.Reader) iter.Seq2[int, value.Value] {
	return func(yield func(int, value.Value) bool) {
		elements, used := o.dense(r)
		sparse := o.propertiesOf(r, o.at).indexed
		sparseBelow := func(end int) bool {
			for ; len(sparse) > 0 && r.Err() == nil; sparse = sparse[1:] {
				if index, _ := sparse[0].key.index(); index >= end {
					break
				} else if !yield(index, o.valueOfProperty(o.at, sparse[0])) {
					return false
				}
			}
			return r.Err() == nil
		}
		for i := range used {
			x := Value(r.Word(elements + addr(i)*wordSize))
			if !sparseBelow(i) || x.Kind() != typeMagic && !yield(i, o.valueOf(x)) {
				return
			}
		}
		sparseBelow(math.MaxInt)
	}
}

func (o *object) openArray(r *target.Reader) {
	c := &o.contents
	elements, used := o.dense(r)
	c.Length, o.lengthName = int(r.U32(elements-lengthBefore)), "length"
	if used > c.Length {
		r.Failf("the array at %v has more elements than its length", o.at)
	}
	// The highest indexes are named properties.
	if len(o.propertiesOf(r, o.at).indexed) > 0 || c.Length > math.MaxInt32 {
		c.Entries = func(yield func(key, element value.Value) bool) error {
			r := o.Mem.Reader()
			for index, element := range o.indexed(r) {
				if !yield(js.Index(index), element) {
					break
				}
			}
			return r.Err()
		}
		return
	}
	c.Element = func(i int) value.Value {
		if i < used {
			if x := o.ValueAt(elements + addr(i)*wordSize); x == Unavailable || x.Kind() != typeMagic {
				return o.valueOf(x)
			}
		}
		return value.Text(value.Hole)
	}
}

func (o *object) openArguments(r *target.Reader) {
	const lengthSlot, callSlot, redefinedFlag = 0, 2, 4
	l, packed := &o.Layout.Objects, int(number(r, o.slot(r, lengthSlot)))
	data, call := addr(o.slot(r, argumentsDataSlot)), o.slot(r, callSlot)
	isChanged := packed&redefinedFlag != 0 || r.Word(l.RareArguments.At(r, data)) != 0
	o.contents.Length, o.lengthName = max(0, packed>>l.ArgumentsShift.Get(r)), "length"
	o.contents.Element = func(i int) value.Value {
		x := o.ValueAt(data + argumentsOffset + addr(i)*wordSize)
		if isChanged {
			x = Unavailable // it may have been deleted or redefined
		} else if x != Unavailable && x.Kind() == typeMagic && call.Kind() == TypeObject {
			x = o.forwarded(i, call.Cell())
		}
		return o.valueOf(x)
	}
}

// forwarded reads an argument that a closure shares, and that therefore lives in the call's environment.
func (o *object) forwarded(i int, call addr) Value {
	if c, err := o.Callee(o.slotOf(call, ownerSlot).Cell()); err == nil {
		if sig := o.signatureOf(c); sig != nil && i < len(sig.formals) && sig.formals[i].home == inEnvironment {
			return o.slotOf(call, sig.formals[i].slot)
		}
	}
	return Unavailable
}

func (o *object) openTypedArray(r *target.Reader, kind js.Scalar) {
	const bufferSlot, lengthSlot, dataSlot, tracksLengthSlot = 0, 1, 3, 4
	// The data is not among the reserved slots in every version, but is always in the same place.
	data := r.Word(o.Layout.Values.FixedSlots.At(r, o.at) + dataSlot*wordSize)
	if buffer := o.slot(r, bufferSlot); buffer.Kind() == TypeObject && o.classOf(buffer.Cell()) == "SharedArrayBuffer" {
		if optional := o.Mem.Reader(); o.slot(optional, tracksLengthSlot) == Box(typeBoolean, 1) && optional.Err() == nil {
			r.Failf("only its buffer knows its length")
		}
	}
	o.openBytes(data, o.slot(r, lengthSlot), kind)
	o.lengthName = "length"
}

func (o *object) openBuffer(r *target.Reader) {
	const dataSlot, lengthSlot = 0, 1
	o.openBytes(addr(o.slot(r, dataSlot)), o.slot(r, lengthSlot), js.Byte)
	o.lengthName = "byteLength"
}

// openBytes takes a length that is an integer or a bare size.
func (o *object) openBytes(data addr, length Value, kind js.Scalar) {
	o.contents.Length = int(length.Cell())
	o.contents.Element = func(i int) value.Value {
		bits, err := o.Mem.Uint(data+addr(i*kind.Size), kind.Size)
		if err != nil {
			return nil
		}
		return value.Text(kind.Show(bits))
	}
}

// openCollection opens a Map or a Set. Its entries are in order, and a deleted one stays as a magic key.
func (o *object) openCollection(r *target.Reader) {
	l, table, isMap := &o.Layout.Collections, o.at, o.class == "Map"
	if o.slot(r, 0); l.Table.Is(layout.AfterSlots) {
		table = r.Word(o.Layout.Values.FixedSlots.At(r, o.at) + addr(o.fixedCount(r, o.at))*wordSize)
	} else if l.Table.Known() {
		table = r.Word(l.Table.At(r, o.at))
	}
	data, used, members := r.Word(l.Data.At(r, table)), int(r.U32(l.Used.At(r, table))), int(r.U32(l.Members.At(r, table)))
	if members > used {
		r.Failf("the table of %v is damaged", o.at)
	}
	size := addr(2 * wordSize) // a key and a link
	if isMap {
		size += wordSize
	}
	o.contents.Length, o.lengthName = members, "size"
	o.contents.Entries = func(yield func(key, member value.Value) bool) error {
		r, found := o.Mem.Reader(), 0
		// The engine compacts a table once three quarters are deleted.
		for i := 0; i < min(used, 4*value.MaxParts) && found < members; i++ {
			entry := data + addr(i)*size
			key, member := Value(r.Word(entry)), Value(r.Word(entry+wordSize))
			if r.Err() != nil {
				return r.Err()
			} else if key.Kind() == typeMagic {
				continue
			}
			if found++; isMap && !yield(o.valueOf(key), o.valueOf(member)) || !isMap && !yield(nil, o.valueOf(key)) {
				return nil
			}
		}
		if found < members {
			return value.ErrUnreadable
		}
		return nil
	}
}
