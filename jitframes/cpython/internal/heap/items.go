package heap

import (
	"iter"
	"strings"
)

// items yields keys and their values. The members of a set or a deque have no keys.
type items = iter.Seq2[addr, addr]

// dictItems lists a dict in the order of insertion.
func (r Reader) dictItems(dict addr) items {
	return func(yield func(key, value addr) bool) {
		l := &r.layout.Containers.Dict
		if t := r.typeOf(dict); t.flags&dictSubclass == 0 && r.classOf(dict).native["frozendict"] == 0 {
			r.Failf("%v is not a dict", dict)
		}
		r.counted(dict, r.dictLength(dict), r.tableItems(r.Field(dict, l.Keys), r.Field(dict, l.Values)))(yield)
	}
}

func (r Reader) dictLength(dict addr) int { return r.count(dict, r.layout.Value.DictLength) }

// counted fails the chain unless a container has as many items as it says.
func (r Reader) counted(container addr, length int, all items) items {
	return func(yield func(key, value addr) bool) {
		left := length
		for key, value := range all {
			if left--; left < 0 || r.Err() != nil {
				break
			} else if !yield(key, value) {
				return
			}
		}
		if left != 0 {
			r.Failf("the container at %v is damaged, or is being changed", container)
		}
	}
}

// tableItems lists the entries of a keys object. values is zero unless the keys are shared.
func (r Reader) tableItems(keys, values addr) items {
	return func(yield func(key, value addr) bool) {
		entries := r.entries(keys)
		if values != 0 && r.layout.Containers.Variables.Order.Count.Known() {
			entries = r.sharedEntries(keys, values)
		}
		for e := range entries {
			if value := r.valueOf(e, values); r.Err() != nil || value != 0 && !yield(e.key, value) {
				return
			}
		}
	}
}

func (r Reader) valueOf(e entry, values addr) addr {
	if values != 0 {
		return r.Field(values+addr(e.number)*wordSize, r.layout.Containers.Values.Items)
	}
	return r.Word(e.valueAt)
}

// sharedEntries yields the keys that one array of values uses, in the order in which it was given them.
func (r Reader) sharedEntries(keys, values addr) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		l, table := &r.layout.Containers.Variables.Order, r.entryTable(keys)
		first, step := l.Count.At(r.Reader, values)-1, int64(-1)
		if l.Capacity.Known() {
			first, step = r.layout.Containers.Values.Items.At(r.Reader, values)+addr(r.Byte(values, l.Capacity))*wordSize, 1
		}
		for i := range int64(r.Byte(values, l.Count)) {
			if e := r.entry(table, addr(r.U8(first.Add(i*step)))); r.Err() != nil || !yield(e) {
				return
			}
		}
	}
}

// orderedItems lists an OrderedDict, whose own order is that of its nodes.
func (r Reader) orderedItems(dict addr) items {
	length := r.dictLength(dict)
	return r.counted(dict, length, func(yield func(key, value addr) bool) {
		l, d := &r.layout.Containers.Variables.OrderedDict, &r.layout.Containers.Dict
		keys, values := r.Field(dict, d.Keys), r.Field(dict, d.Values)
		for node := range r.List(r.Field(dict, l.First), l.Next.At(r.Reader, 0), min(length, maxEntries)+1) {
			key := r.Field(node, l.Key)
			if !yield(key, r.valueOf(r.findHashed(keys, key, r.Field(node, l.Hash)), values)) {
				return
			}
		}
	})
}

// findHashed finds the entry that holds this very key, by probing the index as Python does.
func (r Reader) findHashed(keys, key, hash addr) entry {
	const empty, perturbShift, maxProbes = -1, 5, 1 << 20
	l, table := &r.layout.Containers, r.entryTable(keys)
	var slots addr
	if l.Keys.Slots.Known() {
		slots = r.Field(keys, l.Keys.Slots)
	} else {
		slots = 1 << r.Byte(keys, l.Variables.KeysBits)
	}
	if width := r.indexSize(keys) / max(slots, 1); width == 1 || width == 2 || width == 4 {
		at, perturb, unused := hash, hash, 64-8*width
		for probes := min(slots+64, maxProbes); probes > 0 && r.Err() == nil; probes-- {
			at &= slots - 1
			number := int64(r.Uint(l.Keys.Index.At(r.Reader, keys)+at*width, int(width))) << unused >> unused
			if number == empty {
				break
			} else if number >= 0 {
				if e := r.entry(table, addr(number)); e.key == key {
					return e
				}
			}
			perturb >>= perturbShift
			at = 5*at + perturb + 1
		}
	}
	r.Failf("the keys at %v lack the key at %v", keys, key)
	return entry{}
}

func (r Reader) dequeItems(deque addr) items {
	length := r.length(deque)
	return r.counted(deque, length, func(yield func(key, value addr) bool) {
		l := &r.layout.Containers.Variables.Deque
		index, end, left := r.count(deque, l.Index), l.BlockLength.Get(r.Reader), length
		if index >= end {
			return
		}
		// The last block's link is left as it was, so it must not be followed.
		for block := r.Field(deque, l.First); left > 0 && r.Err() == nil; index, left = index+1, left-1 {
			if index == end {
				block, index = r.Field(block, l.Next), 0
			}
			if !yield(0, r.Field(block+addr(index)*wordSize, l.Items)) {
				return
			}
		}
	})
}

// named keeps the items whose keys are strings.
func (r Reader) named(all items) iter.Seq2[string, addr] {
	return func(yield func(string, addr) bool) {
		for key, value := range all {
			if r.typeOf(key).flags&stringSubclass == 0 {
				continue
			}
			name, length := r.String(key, maxName)
			if length > maxName {
				name += "..."
			}
			if r.Err() != nil || !yield(name, value) {
				return
			}
		}
	}
}

// find returns the value of the key with this text, or zero.
func (r Reader) find(all items, name string) addr {
	for key, value := range all {
		if r.isText(key, name) {
			return value
		}
	}
	return 0
}

// isDunder reports whether a name is of the form that the language keeps for itself.
func isDunder(name string) bool {
	return len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}
