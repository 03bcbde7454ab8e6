package heap

import "iter"

// The first node of a ConcurrentHashMap's bucket has one of these hashes if it is no entry.
const (
	// movedHash leads to a table of twice the size, in which the bucket has become two.
	movedHash = -1
	// treeHash heads a tree, whose nodes are still on a list.
	treeHash = -2
	// reservedHash holds the bucket while a value is computed.
	reservedHash = -3
)

// ConcurrentNodes yields each entry of a ConcurrentHashMap once, also while the map grows.
func (h Reader) ConcurrentNodes(m Object) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		steps := 0
		goOn := func() bool {
			if steps++; steps > 4*MaxListLength {
				h.Failf("the map at %v is too large", m.At)
			}
			return h.Err() == nil
		}
		var visit func(table Array, bucket int) bool
		visit = func(table Array, bucket int) bool {
			first := h.ObjectAt(h.ReferenceAt(table.Element(bucket)))
			switch int32(h.Number(first, "hash", IntSize)) {
			case movedHash:
				next := h.References(h.Follow(first, "nextTable"))
				if next.Length != 2*table.Length {
					h.Failf("the map at %v is damaged", m.At)
				}
				return goOn() && visit(next, bucket) && visit(next, bucket+table.Length)
			case treeHash:
				first = h.Follow(first, "first")
			case reservedHash:
				first = Object{}
			}
			for node := range h.Chain(first, "next") {
				if !goOn() || !yield(node) {
					return false
				}
			}
			return goOn()
		}
		table := h.References(h.Follow(m, "table"))
		for bucket := range table.Length {
			if !visit(table, bucket) {
				return
			}
		}
	}
}
