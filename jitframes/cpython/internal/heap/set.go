package heap

import (
	"encoding/binary"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// SetItems lists a set in the order of its items' addresses, in which they are quickest
// to read. After a failure it returns those that it has found.
func (r Reader) SetItems(set addr) (items []addr) {
	for _, item := range r.setItems(r.Expect(set, "set")) {
		items = append(items, item)
	}
	slices.Sort(items)
	return items
}

// setItems lists a set or a frozenset in the order of its table, as Python does.
func (r Reader) setItems(set addr) items {
	// An entry is a key and its hash. A removed one has a hash that no object can have.
	const entrySize, removed = 2 * wordSize, ^uint64(0)
	l := &r.layout.Containers.Table
	return r.counted(set, r.count(set, l.Used), func(yield func(key, value addr) bool) {
		mask, at := r.Field(set, l.Mask), r.Field(set, l.Entries)
		if mask >= maxEntries || mask&(mask+1) != 0 {
			r.Failf("the set at %v is damaged", set)
		}
		for left := int(mask+1) * entrySize; left > 0 && r.Err() == nil; left, at = left-target.PageSize, at+target.PageSize {
			for entry := range slices.Chunk(r.Bytes(at, min(left, target.PageSize)), entrySize) {
				key := binary.LittleEndian.Uint64(entry)
				if key != 0 && binary.LittleEndian.Uint64(entry[wordSize:]) != removed && !yield(0, addr(key)) {
					return
				}
			}
		}
	})
}

// WeakSetItems lists the live objects of a weakref.WeakSet. After a failure it returns those that it has found.
func (r Reader) WeakSetItems(set addr) (items []addr) {
	each := r.heap.Reader()
	for _, reference := range r.SetItems(r.Attribute(set, "data")) {
		each.Reset()
		if each.Base(reference, "weakref.ReferenceType") == 0 && each.Base(reference, "weakref") == 0 {
			each.Failf("%v is not a weak reference", reference)
		}
		if object := each.Field(reference, r.layout.Containers.WeakRef.Object); each.OrZero(object) != 0 {
			items = append(items, object)
		}
		r.Fail(each.Err())
	}
	return items
}
