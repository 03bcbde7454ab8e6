// Package types reads the descriptions of types that a Go program keeps for reflection and
// for its collector. They name each field of the runtime's own structures, even after stripping.
// internal/abi/type.go in Go's source defines them.
package types

import (
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// Offsets in the description of a type, and in that of a field.
const (
	kindAt, elementAt, fieldsAt, fieldCountAt = 23, 48, 56, 64
	fieldTypeAt, fieldOffsetAt, fieldSize     = 8, 16, 24
)

const kindMask, pointerKind, structKind = 31, 22, 25

// These are above what the runtime's structures have. A longer name would have a second byte of length.
const maxFields, maxSize, maxName = 1000, 1 << 20, 127

// A Struct has the fields of a structure, by name. A nil one has none.
type Struct map[string]field

type field struct {
	offset int
	typ    target.Addr
}

// Read returns nil unless a structure is described at addr.
func Read(r *target.Reader, addr target.Addr) Struct {
	if r.U8(addr+kindAt)&kindMask != structKind {
		return nil
	}
	size, list, count := r.Word(addr), r.Word(addr+fieldsAt), r.Word(addr+fieldCountAt)
	if count > maxFields || size > maxSize {
		return nil
	}
	fields := Struct{}
	for i := range count {
		at := list + i*fieldSize
		name, offset := readName(r, r.Word(at)), r.Word(at+fieldOffsetAt)
		if fields[name] = (field{int(offset), r.Word(at + fieldTypeAt)}); offset > size || r.Err() != nil {
			return nil
		}
	}
	return fields
}

// readName reads a byte of flags, a length and the text.
func readName(r *target.Reader, addr target.Addr) string {
	length := r.U8(addr + 1)
	if length > maxName {
		return ""
	}
	return string(r.Bytes(addr+2, int(length)))
}

// Offset returns that of a field. A path such as "sched.sp" goes through structures that are held by value.
func (s Struct) Offset(r *target.Reader, path string) (offset int, found bool) {
	name, rest, nested := strings.Cut(path, ".")
	outer, found := s[name]
	if nested && found {
		offset, found = Read(r, outer.typ).Offset(r, rest)
	}
	return outer.offset + offset, found
}

// Of returns the structure to which a field points.
func (s Struct) Of(r *target.Reader, name string) Struct {
	if pointer, found := s[name]; found && r.U8(pointer.typ+kindAt)&kindMask == pointerKind {
		return Read(r, r.Word(pointer.typ+elementAt))
	}
	return nil
}
