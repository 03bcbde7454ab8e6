package heap

import (
	"iter"
	"unicode/utf8"
)

// maxEntries bounds the table of a dict or a set.
const maxEntries = 1 << 26

// An entryTable is the entries of a dict's keys object.
type entryTable struct{ first, words, count addr }

func (r Reader) entryTable(keys addr) entryTable {
	l := &r.layout.Containers.Keys
	table := entryTable{l.Index.At(r.Reader, keys) + r.indexSize(keys), 3, r.Field(keys, l.Count)}
	// A hash comes before the key and the value, unless all keys are strings, which hold theirs.
	if l.Kind.Known() && r.Byte(keys, l.Kind) != 0 {
		table.words = 2
	}
	if table.count > maxEntries {
		r.Failf("the keys at %v have %d entries", keys, uint64(table.count))
	}
	return table
}

// entry has no key if it has been deleted.
func (r Reader) entry(table entryTable, number addr) entry {
	if number >= table.count {
		r.Failf("the entries at %v end before number %d", table.first, uint64(number))
	}
	value := table.first + ((number+1)*table.words-1)*wordSize
	return entry{int(number), r.Word(value - wordSize), value}
}

// entries yields the keys of a dict's keys object, each with its number and the address of its own value.
func (r Reader) entries(keys addr) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		table := r.entryTable(keys)
		for i := addr(0); i < table.count && r.Err() == nil; i++ {
			if e := r.entry(table, i); e.key != 0 && !yield(e) {
				return
			}
		}
	}
}

type entry struct {
	number       int
	key, valueAt addr
}

// indexSize returns the bytes of the hash table that comes before the entries.
func (r Reader) indexSize(keys addr) addr {
	l := &r.layout.Containers.Keys
	if !l.Slots.Known() {
		return 1 << r.Byte(keys, l.IndexBits)
	}
	switch slots := r.Field(keys, l.Slots); {
	case slots <= 0xff:
		return slots
	case slots <= 0xffff:
		return 2 * slots
	default:
		return 4 * slots
	}
}

// isText reports whether an object is a str with this text.
func (r Reader) isText(object addr, text string) bool {
	if r.typeOf(object).flags&stringSubclass == 0 || int(r.Field(object, r.layout.String.Length)) != utf8.RuneCountInString(text) {
		return false
	}
	found, _ := r.String(object, len(text))
	return found == text
}

// findKey goes through the entries, since a hash depends on the process's secret. The entry is zero if there is none.
func (r Reader) findKey(keys addr, name string) entry {
	for e := range r.entries(keys) {
		if r.isText(e.key, name) {
			return e
		}
	}
	return entry{}
}

type sharedKey struct {
	keys addr
	name string
}

type foundKey struct {
	entry
	err error
}

// sharedValue looks a name up in an array of values whose keys many instances share.
func (r Reader) sharedValue(keys, values addr, name string) addr {
	found := r.heap.sharedKeys.Get(r.heap.Space.Mem, sharedKey{keys, name}, func() foundKey {
		r := r.heap.Reader()
		return foundKey{r.findKey(keys, name), r.Err()}
	})
	if r.Fail(found.err); found.key == 0 {
		return 0
	}
	return r.Field(values+addr(found.number)*wordSize, r.layout.Containers.Values.Items)
}

// Lookup returns what a dict holds for a name, or zero.
func (r Reader) Lookup(dict addr, name string) addr {
	l := &r.layout.Containers.Dict
	keys := r.Field(r.Expect(dict, "dict"), l.Keys)
	if values := r.Field(dict, l.Values); values != 0 {
		return r.sharedValue(keys, values, name)
	}
	if e := r.findKey(keys, name); e.key != 0 {
		return r.Word(e.valueAt)
	}
	return 0
}

// ByNumber yields the items of a dict whose keys are addresses. Such an int is its own hash.
func (r Reader) ByNumber(dict addr) iter.Seq2[addr, addr] {
	return func(yield func(number, value addr) bool) {
		keys := r.Field(r.Expect(dict, "dict"), r.layout.Containers.Dict.Keys)
		if r.entryTable(keys).words < 3 {
			return
		}
		for e := range r.entries(keys) {
			if value := r.Word(e.valueAt); value != 0 && !yield(r.Word(e.valueAt-2*wordSize), value) {
				return
			}
		}
	}
}
