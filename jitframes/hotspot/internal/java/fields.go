package java

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

// fieldsAbove lists the object's own fields and then the inherited ones, up to a class
// that may be nil. One that another hides is named with its class, as Base.id.
func (o opened) fieldsAbove(base *heap.Class) func(func(string, value.Value) bool) error {
	return func(yield func(string, value.Value) bool) error {
		h, seen := o.heap.Reader(), map[string]bool{}
		for class := range h.Lineage(o.Class) {
			if class == base {
				break
			}
			for _, field := range h.Declared(class) {
				if field.Static || field.Injected {
					continue
				}
				name := field.Name
				if seen[name] {
					name = shortName(class.Name) + "." + name
				}
				if seen[name] = true; !yield(name, o.at(o.At+field.Offset, field.Type)) {
					return nil
				}
			}
		}
		return h.Err()
	}
}

// lookup finds any field, also a static one.
func (o opened) lookup(name string) (value.Value, error) { return o.find(o.Class, name, false) }

func (o opened) find(c *heap.Class, name string, onlyStatic bool) (value.Value, error) {
	h := o.heap.Reader()
	for class := range h.Lineage(c) {
		for _, field := range h.Declared(class) {
			if field.Name != name || field.Injected || onlyStatic && !field.Static {
				continue
			}
			holder := o.At
			if field.Static {
				holder = h.Mirror(class)
			}
			if h.Err() == nil {
				return o.at(holder+field.Offset, field.Type), nil
			}
		}
	}
	return nil, h.Err()
}
