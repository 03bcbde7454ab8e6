package registered

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

type addrRange = decode.Range[target.Addr]

// join returns the least range that holds both.
func join(a, b addrRange) addrRange {
	if a.Start == a.End {
		return b
	}
	return addrRange{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
}

// A registration is what one record of a channel describes.
type registration interface {
	covers(pc target.Addr) bool
}

// A nextRecord gives the address of the next record, or zero after the last.
type nextRecord func() target.Addr

// A catalog finds the registration for a pc among thousands, reading few.
//
// Code comes and goes while the process runs, so an answer always rests on what
// was read at this stop. Earlier stops only say which records to read first.
type catalog[R registration] struct {
	mem  *target.Memory
	list func() nextRecord
	// read also gives a range that holds all of the record's code.
	read func(record target.Addr) (R, addrRange)

	lastSeen map[target.Addr]addrRange

	generation uint64
	next       nextRecord // nil before the first question
	listed     []listing[R]
	// fault is the first of this stop, after which any pc may be in a record that was missed.
	fault error
}

type listing[R registration] struct {
	record target.Addr
	// code is as last seen, unless the record is unknown or has been read.
	code          addrRange
	known, isRead bool
	registration  R
}

// find returns the first registration that covers pc.
func (c *catalog[R]) find(pc target.Addr) (found R, ok bool) {
	fault := c.mem.Probe(func() { found, ok = c.search(pc) })
	if c.fault = cmp.Or(c.fault, fault); !ok {
		c.mem.NoteFault(c.fault)
	}
	return found, ok
}

func (c *catalog[R]) search(pc target.Addr) (found R, ok bool) {
	for _, readAll := range [...]bool{false, true} {
		for i := 0; c.has(i); i++ {
			item := &c.listed[i]
			if !item.isRead && (readAll || !item.known || item.code.Contains(pc)) {
				item.registration, item.code = c.read(item.record)
				item.isRead, c.lastSeen[item.record] = true, item.code
			}
			if item.code.Contains(pc) && item.registration.covers(pc) {
				return item.registration, true
			}
		}
	}
	return found, false
}

// has lists the records of this stop as far as number i, and reports whether there is one.
func (c *catalog[R]) has(i int) bool {
	if c.next == nil || c.generation != c.mem.Generation() {
		c.generation, c.next, c.listed, c.fault = c.mem.Generation(), c.list(), nil, nil
		if c.lastSeen == nil || len(c.lastSeen) > limits.Registrations {
			c.lastSeen = map[target.Addr]addrRange{}
		}
	}
	for i >= len(c.listed) {
		record := c.next()
		if record == 0 {
			return false
		}
		code, known := c.lastSeen[record]
		c.listed = append(c.listed, listing[R]{record: record, code: code, known: known})
	}
	return true
}

// all yields every registration of this stop.
func (c *catalog[R]) all(yield func(R) bool) {
	for i := 0; c.has(i); i++ {
		if registration, _ := c.read(c.listed[i].record); !yield(registration) {
			return
		}
	}
}

func (c *catalog[R]) count() int {
	c.has(limits.Registrations)
	return len(c.listed)
}

// explore goes through the records of a linked structure, depth first. visit says
// whether an address holds a record, and where it leads. None is visited twice.
func explore(roots []target.Addr, visit func(target.Addr) (isRecord bool, links []target.Addr)) nextRecord {
	pending, seen := roots, map[target.Addr]bool{0: true}
	return func() target.Addr {
		for len(pending) > 0 && len(seen) <= limits.Registrations {
			addr := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if seen[addr] {
				continue
			}
			seen[addr] = true
			isRecord, links := visit(addr)
			pending = append(pending, links...)
			if isRecord {
				return addr
			}
		}
		return 0
	}
}

// A moduleSearch looks through each module once for variables of some kind.
type moduleSearch[V any] struct {
	search func(*object.Module) []V
	found  map[*object.Module][]V
}

func (s *moduleSearch[V]) in(space *object.Space) []V {
	var all []V
	found := map[*object.Module][]V{}
	for _, module := range space.Modules() {
		variables, searched := s.found[module]
		if !searched {
			variables = s.search(module)
		}
		found[module] = variables
		all = append(all, variables...)
	}
	s.found = found
	return all
}
