package heap

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

const (
	entryDetails = 2
	// A symbol's flags have the first for any private one. Later versions have the second instead for a #name.
	privateFlag, privateNameFlag = 1, 2
	// interceptorFlag is in the byte before the kind of a map's elements.
	interceptorFlag = 4
)

// A property is one of an object's own. Its content is its value, or V8's record of its getter.
type property struct {
	key, content addr
	details      int
}

// properties yields those that have names or symbols as keys, in the order in which they were added.
func (r Reader) properties(object addr) iter.Seq[property] {
	return func(yield func(property) bool) {
		l, itsMap := r.layout, mapOf(r.Reader, object)
		isGlobal := r.heap.Is(object, l.Class.Global)
		if r.heap.Is(object, l.Class.Intercepted) || isGlobal && r.U8(r.At(itsMap, l.Elements.Bits)-1)&interceptorFlag != 0 {
			r.Fail(errIntercepted)
		}
		descriptors, count, isFast := r.descriptors(itsMap)
		for i := range count {
			if p := r.describedProperty(object, itsMap, descriptors, i); r.Err() != nil || !yield(p) {
				return
			}
		}
		if isFast {
			return
		}
		var entries []property
		if table := r.Field(object, l.Property.Array); isGlobal {
			entries = r.globalEntries(table)
		} else {
			entries = r.dictionaryEntries(table, l.Dictionary.PrefixSize)
		}
		// The highest bits of the details count the additions.
		slices.SortFunc(entries, func(a, b property) int { return cmp.Compare(a.details, b.details) })
		for _, p := range entries {
			if deleted := r.isHole(p.content); r.Err() != nil || !deleted && !yield(p) {
				return
			}
		}
	}
}

// dictionaryEntries includes those that have been deleted, whose keys and contents are holes.
func (r Reader) dictionaryEntries(table addr, prefixSize layout.Field) (entries []property) {
	if r.heap.Is(table, r.layout.Class.SwissDictionary) {
		r.Failf("this build's dictionaries are not supported")
	}
	first := r.Get(r.layout.Dictionary.PrefixStart) + r.Get(prefixSize)
	for entry := range r.rows(table, first, (r.Length(table)-first)/propertySlots, propertySlots) {
		if IsSmi(entry[entryDetails]) {
			entries = append(entries, property{entry[0], entry[entryValue], r.Smi(entry[entryDetails])})
		}
	}
	return entries
}

func (r Reader) globalEntries(table addr) (entries []property) {
	l := r.layout
	for entry := range r.rows(table, 0, r.Length(table), 1) {
		if cell := entry[0]; r.heap.Is(cell, l.Class.PropertyCell) {
			entries = append(entries, property{r.Field(cell, l.Global.Name), r.Field(cell, l.Global.Value), r.Smi(r.Field(cell, l.Global.Details))})
		}
	}
	return entries
}

// rows yields count rows of size slots, from a slot of an array on. Each holds until the next.
func (r Reader) rows(array addr, first, count, size int) iter.Seq[[]addr] {
	const rowsPerRead, slotSize = 128, 8
	return func(yield func([]addr) bool) {
		if count < 0 || count > value.MaxParts {
			r.Failf("the table %v has %d entries", array, count)
		}
		row := make([]addr, size)
		for done := 0; done < count && r.Err() == nil; done += rowsPerRead {
			data := r.Bytes(r.At(array, r.layout.Array.Data)+addr((first+done*size)*slotSize), min(count-done, rowsPerRead)*size*slotSize)
			for ; len(data) > 0 && r.Err() == nil; data = data[size*slotSize:] {
				for i := range row {
					row[i] = addr(binary.LittleEndian.Uint64(data[i*slotSize:]))
				}
				if !yield(row) {
					return
				}
			}
		}
	}
}

func (r Reader) propertyValue(p property) value.Value {
	if p.details&r.Get(r.layout.Object.AccessorMask) != 0 {
		return value.Text(value.Accessor)
	}
	return r.heap.Ref(p.content)
}

// keyName does not show the private symbols under which V8 and the embedder keep their own state.
func (r Reader) keyName(key addr) (name string, shown bool) {
	l := r.layout
	if !r.heap.Is(key, l.Type.Symbol) {
		return r.name(key), true
	}
	description, flags := r.optionalName(r.Field(key, l.Value.SymbolName)), r.U32(r.At(key, l.Object.SymbolFlags))
	if flags&(privateFlag|privateNameFlag) != 0 && strings.HasPrefix(description, "#") {
		return description, true
	}
	return js.SymbolKey(description), flags&privateFlag == 0
}
