package target

import (
	"bytes"
	"fmt"
	"iter"
)

// A Reader follows a chain of fields and keeps the first failure. After one,
// every read gives zero, so check Err before believing any result.
type Reader struct {
	mem *Memory
	err error
}

// Reader starts a chain of reads.
func (m *Memory) Reader() *Reader { return &Reader{mem: m} }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Reset forgets the failure, to start another chain.
func (r *Reader) Reset() { r.err = nil }

// Fail records err, unless a failure came first. A nil one changes nothing.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// Failf records that what was read makes no sense, unless a failure came first.
func (r *Reader) Failf(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// Uint reads an unsigned integer of 1 to 8 bytes.
func (r *Reader) Uint(addr Addr, size int) (value uint64) {
	if r.err == nil {
		value, r.err = r.mem.Uint(addr, size)
	}
	return value
}

// Word reads an address.
func (r *Reader) Word(addr Addr) (value Addr) {
	if r.err == nil {
		value, r.err = r.mem.Word(addr)
	}
	return value
}

func (r *Reader) U8(addr Addr) uint8   { return uint8(r.Uint(addr, 1)) }
func (r *Reader) U16(addr Addr) uint16 { return uint16(r.Uint(addr, 2)) }
func (r *Reader) U32(addr Addr) uint32 { return uint32(r.Uint(addr, 4)) }
func (r *Reader) U64(addr Addr) uint64 { return uint64(r.Word(addr)) }
func (r *Reader) I32(addr Addr) int32  { return int32(r.Uint(addr, 4)) }

// Bytes reads size bytes, which the caller must not change.
func (r *Reader) Bytes(addr Addr, size int) (data []byte) {
	if r.err == nil {
		data, r.err = r.mem.Bytes(addr, size)
	}
	return data
}

// CString reads text that a zero byte ends within limit bytes.
func (r *Reader) CString(addr Addr, limit int) string {
	var text []byte
	for r.err == nil && len(text) <= limit {
		at := addr + Addr(len(text))
		chunk, _, ended := bytes.Cut(r.Bytes(at, PageSize-int(at%PageSize)), []byte{0})
		text = append(text, chunk...)
		if ended && len(text) <= limit {
			return string(text)
		}
	}
	r.Failf("the text at %v is longer than %d bytes", addr, limit)
	return ""
}

// List yields the nodes of a list that ends in zero, each of which has the address of the next
// at an offset. A ring, or more than limit nodes, fails the chain, and no node is yielded twice.
func (r *Reader) List(first, next Addr, limit int) iter.Seq[Addr] {
	return func(yield func(Addr) bool) {
		seen := map[Addr]bool{}
		for node := first; node != 0 && r.err == nil; node = r.Word(node + next) {
			if seen[node] || len(seen) == limit {
				r.Failf("the list at %v has no end", first)
				return
			}
			if seen[node] = true; !yield(node) {
				return
			}
		}
	}
}
