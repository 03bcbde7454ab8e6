package heap

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

// A key is a PropertyKey: an atom, or else what its low bits say.
type key addr

const (
	keyTagMask                      = 7
	indexTag, voidKey, symbolKeyTag = 1, 2, 4
	emptyKey                        = 6 // of the shape of an object without properties

	privateNameCode = 0xfffffffd // of a symbol
)

func (k key) index() (int, bool) { return int(uint32(k) >> 1), k&indexTag != 0 }

// A property is what a shape says of one.
type property struct {
	key        key
	slot       int
	isAccessor bool
	// isComputed is for one that the engine works out, such as an array's length.
	isComputed bool
}

// properties are those of a shape.
type properties struct {
	indexed []property // by index
	named   []property // oldest first
}

// propertiesOf lists the own properties of a native object, but for its dense elements.
func (h *Heap) propertiesOf(r *target.Reader, object addr) *properties {
	return h.propertiesIn(r, cellHeader(r, h.Layout.Values.Shape.At(r, object)))
}

func (h *Heap) propertiesIn(r *target.Reader, shape addr) *properties {
	if r.Err() != nil {
		return new(properties)
	}
	all, err := h.shapes.Get(h.Mem, shape, func() (*properties, error) {
		r, all, list := h.Mem.Reader(), new(properties), h.listShapes
		if h.Layout.Objects.Map.Known() {
			list = h.listMaps
		}
		list(r, shape, func(p property) {
			if _, isIndex := p.key.index(); isIndex {
				all.indexed = append(all.indexed, p)
			} else if p.key != voidKey && p.key != emptyKey {
				all.named = append(all.named, p)
			}
		})
		if r.Err() != nil {
			return new(properties), r.Err()
		}
		slices.Reverse(all.named)
		slices.SortFunc(all.indexed, func(a, b property) int { return cmp.Compare(a.key, b.key) })
		return all, nil
	})
	r.Fail(err)
	return all
}

func checkEnds(r *target.Reader, ring *target.RingCheck, node addr, limit int) {
	if ring.Overruns(node, limit) {
		r.Failf("the list of properties at %v has no end", node)
	}
}

// listMaps goes through a shape's PropMaps, newest property first. All but the newest map are full.
func (h *Heap) listMaps(r *target.Reader, shape addr, add func(property)) {
	const capacity, lengthMask = 8, 0xf
	const accessorFlag, customFlag, slotShift = 1 << 3, 1 << 4, 8 // in a PropertyInfo
	l, ring := &h.Layout.Objects, target.RingCheck{}
	length := int(r.U32(h.Layout.Values.ShapeFlags.At(r, shape)) & lengthMask)
	if length > capacity {
		r.Failf("the shape at %v is damaged", shape)
	}
	for at := r.Word(l.Map.At(r, shape)); at != 0 && r.Err() == nil; at, length = r.Word(l.PreviousMap.At(r, at)), capacity {
		checkEnds(r, &ring, at, value.MaxParts/capacity)
		flags, infos, size := int(cellHeader(r, at)), l.Linked.At(r, at), u32Size
		if flags&l.CompactFlag.Get(r) != 0 {
			infos, size = l.Compact.At(r, at), u32Size/2
		}
		for i := length - 1; i >= 0; i-- {
			info := r.Uint(infos+addr(i*size), size)
			add(property{key(r.Word(l.Keys.At(r, at) + addr(i)*wordSize)), int(info >> slotShift), info&accessorFlag != 0, info&customFlag != 0})
		}
		if flags&l.PreviousFlag.Get(r) == 0 {
			break
		}
	}
}

// listShapes is listMaps for a version in which each property has a shape.
func (h *Heap) listShapes(r *target.Reader, shape addr, add func(property)) {
	const slotMask, hooksFlag, getterOrSetter = 1<<24 - 1, 1 << 30, 0x30
	l, ring := &h.Layout.Objects, target.RingCheck{}
	for at := shape; at != 0 && r.Err() == nil; at = r.Word(l.Parent.At(r, at)) {
		checkEnds(r, &ring, at, value.MaxParts)
		cellHeader(r, at)
		flags, isAccessor := r.U32(h.Layout.Values.ShapeFlags.At(r, at)), r.U8(l.Attributes.At(r, at))&getterOrSetter != 0
		add(property{key(r.Word(l.Key.At(r, at))), int(flags & slotMask), isAccessor, !isAccessor && flags&hooksFlag != 0})
	}
}

// nameOfKey returns the name of a field. It reports false for a key that is the engine's own.
func (h *Heap) nameOfKey(r *target.Reader, k key) (string, bool) {
	if index, isIndex := k.index(); isIndex {
		return strconv.Itoa(index), true
	} else if k&keyTagMask != symbolKeyTag {
		return h.LinearString(r, addr(k)), true
	}
	symbol, description := addr(k&^keyTagMask), ""
	if atom := descriptionOf(r, symbol); atom != 0 {
		description = h.LinearString(r, atom)
	}
	if r.U32(symbol+symbolIdentity) == privateNameCode {
		return description, description != "" && description[0] == '#' // a class's brand has the class's name
	}
	return js.SymbolKey(description), true
}

// ownProperty finds a property whose key is a string.
func (h *Heap) ownProperty(r *target.Reader, object addr, name string) (property, bool) {
	for _, p := range h.propertiesOf(r, object).named {
		// A name has no more UTF-16 units than bytes.
		if p.key&keyTagMask == 0 && int(r.U32(h.Layout.Text.Length.At(r, addr(p.key)))) <= len(name) && h.LinearString(r, addr(p.key)) == name {
			return p, r.Err() == nil
		}
	}
	return property{}, false
}

// dataOf returns the value of an own data property, or Undefined.
func (h *Heap) dataOf(r *target.Reader, object addr, name string) Value {
	if p, ok := h.ownProperty(r, object, name); ok && !p.isAccessor && !p.isComputed {
		return h.slotOf(object, p.slot)
	}
	return Undefined
}

func (h *Heap) valueOfProperty(object addr, p property) value.Value {
	switch {
	case p.isAccessor:
		return value.Text(value.Accessor)
	case p.isComputed:
		return value.Text(value.Unavailable)
	}
	return h.lazy(func() Value { return h.slotOf(object, p.slot) })
}
