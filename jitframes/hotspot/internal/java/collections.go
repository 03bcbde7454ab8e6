package java

import (
	"errors"
	"iter"
	"math"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

const (
	immutable = "java.util.ImmutableCollections"
	// maxTreeDepth is that of a red-black tree with more nodes than an int can count.
	maxTreeDepth = 64
	maxBuckets   = 4 * heap.MaxListLength
)

var errChanging = errors.New("it is being changed, or is damaged")

// A listing says where the references of a collection lie. It has either elements or entries.
type listing struct {
	length  int
	element func(index int) addr
	// entries yields the addresses of each key and value. The key's is zero in a set or a linked list.
	entries func(h heap.Reader) iter.Seq2[addr, addr]
}

// A lister reads a collection, which is given as an object of the class that the lister is for.
type lister func(o opened, c heap.Object) listing

func collectionOf(class string) lister {
	switch class {
	case "java.util.ArrayList":
		return backedBy("elementData", "size")
	case "java.util.Vector":
		return backedBy("elementData", "elementCount")
	case "java.util.Arrays$ArrayList":
		return backedBy("a", "")
	case "java.util.concurrent.CopyOnWriteArrayList":
		return backedBy("array", "")
	case immutable + "$ListN":
		return backedBy("elements", "")
	case immutable + "$List12", immutable + "$Set12":
		return opened.oneOrTwo
	case immutable + "$SetN":
		return probed("elements", 1)
	case immutable + "$MapN":
		return probed("table", 2)
	case immutable + "$Map1":
		return opened.oneEntry
	case "java.util.ArrayDeque":
		return opened.arrayDeque
	case "java.util.LinkedList":
		return opened.linkedList
	case "java.util.HashMap":
		return opened.hashMap
	case "java.util.LinkedHashMap":
		return opened.linkedHashMap
	case "java.util.TreeMap":
		return opened.treeMap
	case "java.util.concurrent.ConcurrentHashMap":
		return opened.concurrentHashMap
	case "java.util.HashSet", "java.util.concurrent.ConcurrentHashMap$KeySetView":
		return keysOf("map")
	case "java.util.TreeSet":
		return keysOf("m")
	}
	return nil
}

func (o opened) openCollection(list lister) value.Contents {
	found := list(o, o.base())
	contents := value.Contents{
		Class: o.Class.Name, Address: o.At, Length: found.length, Fields: o.fieldsAbove(o.view.base), Lookup: o.lookup,
	}
	if found.element != nil {
		contents.Element = func(i int) value.Value { return o.at(found.element(i), 'L') }
		return contents
	}
	contents.Entries = func(yield func(key, v value.Value) bool) error {
		h, left := o.heap.Reader(), found.length
		if left == 0 {
			return nil
		}
		for keyAt, valueAt := range found.entries(h) {
			var key value.Value
			if keyAt != 0 {
				key = o.at(keyAt, 'L')
			}
			if left--; h.Err() != nil || !yield(key, o.at(valueAt, 'L')) || left == 0 {
				return h.Err()
			}
		}
		h.Fail(errChanging)
		return h.Err()
	}
	return contents
}

// count reads an int field, which must be from zero to most.
func (o opened) count(c heap.Object, name string, most int) int {
	count := int(o.h.Number(c, name, heap.IntSize))
	if count > most {
		o.h.Fail(errChanging)
	}
	return count
}

// storage follows a field to an array of references, which a collection lacks only while it is constructed.
func (o opened) storage(c heap.Object, name string) heap.Array {
	array := o.h.References(o.h.Follow(c, name))
	if array.Start == 0 {
		o.h.Fail(errChanging)
	}
	return array
}

// backedBy is for a list in an array, all of which is used if there is no field for its size.
func backedBy(arrayField, sizeField string) lister {
	return func(o opened, c heap.Object) listing {
		array := o.storage(c, arrayField)
		if sizeField != "" {
			array.Length = o.count(c, sizeField, array.Length)
		}
		return listing{length: array.Length, element: array.Element}
	}
}

func (o opened) arrayDeque(c heap.Object) listing {
	ring := o.storage(c, "elements")
	head, tail := o.count(c, "head", ring.Length-1), o.count(c, "tail", ring.Length-1)
	size := max(ring.Length, 1)
	// Its head meets its tail when it is empty, and also just before it grows.
	if head == tail && o.h.ReferenceAt(ring.Element(head)) != 0 {
		o.h.Fail(errChanging)
	}
	return listing{length: (tail - head + size) % size, element: func(i int) addr { return ring.Element((head + i) % size) }}
}

// oneOrTwo is for List.of and Set.of, which have null or a marker in the place of a second element.
func (o opened) oneOrTwo(c heap.Object) listing {
	fields, length := []addr{o.h.FieldAt(c, "e0"), o.h.FieldAt(c, "e1")}, 2
	if second := o.h.Follow(c, "e1"); second.At == 0 {
		length = 1
	} else if second.Class.Name == "java.lang.Object" {
		outer := o.h.ClassAt(o.h.BootClass("java/util/ImmutableCollections"))
		if o.h.ObjectAt(o.h.ReferenceAt(o.h.Static(outer, "EMPTY"))).At == second.At {
			length = 1
		}
	}
	return listing{length: length, element: func(i int) addr { return fields[i] }}
}

func (o opened) oneEntry(c heap.Object) listing {
	return listing{length: 1, entries: func(h heap.Reader) iter.Seq2[addr, addr] {
		return func(yield func(addr, addr) bool) { yield(h.FieldAt(c, "k0"), h.FieldAt(c, "v0")) }
	}}
}

// probed is for a hash table in one array. Each entry takes so many elements, and a free one starts with null.
func probed(arrayField string, width int) lister {
	return func(o opened, c heap.Object) listing {
		table := o.storage(c, arrayField)
		return listing{length: o.count(c, "size", table.Length), entries: func(h heap.Reader) iter.Seq2[addr, addr] {
			return func(yield func(addr, addr) bool) {
				for i := 0; i+width <= min(table.Length, maxBuckets) && h.Err() == nil; i += width {
					key := table.Element(i)
					if h.ReferenceAt(key) == 0 {
						continue
					}
					if width == 1 {
						key = 0
					}
					if !yield(key, table.Element(i+width-1)) {
						return
					}
				}
			}
		}}
	}
}

// ofNodes is for a collection with an object for each entry, whose fields have these names.
func ofNodes(length int, keyField, valueField string, nodes func(heap.Reader) iter.Seq[heap.Object]) listing {
	return listing{length: length, entries: func(h heap.Reader) iter.Seq2[addr, addr] {
		return func(yield func(addr, addr) bool) {
			for node := range nodes(h) {
				var key addr
				if keyField != "" {
					key = h.FieldAt(node, keyField)
				}
				if !yield(key, h.FieldAt(node, valueField)) {
					return
				}
			}
		}
	}}
}

func (o opened) size(c heap.Object) int { return o.count(c, "size", math.MaxInt32) }

func (o opened) linkedList(c heap.Object) listing {
	return ofNodes(o.size(c), "", "item", func(h heap.Reader) iter.Seq[heap.Object] { return h.Chain(h.Follow(c, "first"), "next") })
}

func (o opened) linkedHashMap(c heap.Object) listing {
	return ofNodes(o.size(c), "key", "value", func(h heap.Reader) iter.Seq[heap.Object] { return h.Chain(h.Follow(c, "head"), "after") })
}

// hashMap needs nothing more for a bucket that has become a tree, since its nodes are still on a list.
func (o opened) hashMap(c heap.Object) listing {
	return ofNodes(o.size(c), "key", "value", func(h heap.Reader) iter.Seq[heap.Object] {
		return func(yield func(heap.Object) bool) {
			table := h.References(h.Follow(c, "table"))
			for i := 0; i < min(table.Length, maxBuckets) && h.Err() == nil; i++ {
				for node := range h.Chain(h.ObjectAt(h.ReferenceAt(table.Element(i))), "next") {
					if !yield(node) {
						return
					}
				}
			}
		}
	})
}

func (o opened) treeMap(c heap.Object) listing {
	return ofNodes(o.size(c), "key", "value", func(h heap.Reader) iter.Seq[heap.Object] {
		return func(yield func(heap.Object) bool) {
			var visit func(node, parent heap.Object, depth int) bool
			visit = func(node, parent heap.Object, depth int) bool {
				if node.At != 0 && (depth == maxTreeDepth || h.Follow(node, "parent").At != parent.At) {
					h.Fail(errChanging)
				}
				return h.Err() == nil && (node.At == 0 ||
					visit(h.Follow(node, "left"), node, depth+1) && yield(node) && visit(h.Follow(node, "right"), node, depth+1))
			}
			visit(h.Follow(c, "root"), heap.Object{}, 0)
		}
	})
}

// concurrentHashMap adds up the parts of the count, which threads keep apart.
func (o opened) concurrentHashMap(c heap.Object) listing {
	const longSize, maxCells = 8, 1 << 14
	h := o.h
	length, cells := int64(h.Number(c, "baseCount", longSize)), h.References(h.Follow(c, "counterCells"))
	for i := range min(cells.Length, maxCells) {
		length += int64(h.Number(h.ObjectAt(h.ReferenceAt(cells.Element(i))), "value", longSize))
	}
	if length < 0 || length > math.MaxInt32 {
		h.Fail(errChanging)
	}
	return ofNodes(int(length), "key", "val", func(h heap.Reader) iter.Seq[heap.Object] { return h.ConcurrentNodes(c) })
}

// keysOf is for a set that a map backs.
func keysOf(mapField string) lister {
	return func(o opened, c heap.Object) (keys listing) {
		switch m := o.h.Follow(c, mapField); {
		case m.At == 0:
		case m.Class.Name == "java.util.HashMap", m.Class.Name == "java.util.LinkedHashMap",
			m.Class.Name == "java.util.TreeMap", m.Class.Name == "java.util.concurrent.ConcurrentHashMap":
			whole := collectionOf(m.Class.Name)(o, m)
			return listing{length: whole.length, entries: func(h heap.Reader) iter.Seq2[addr, addr] {
				return func(yield func(addr, addr) bool) {
					whole.entries(h)(func(key, _ addr) bool { return yield(0, key) })
				}
			}}
		}
		o.h.Fail(value.ErrUnreadable)
		return listing{}
	}
}
