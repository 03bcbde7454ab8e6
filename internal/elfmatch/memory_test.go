package elfmatch

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

// Program headers that were appended to a file lie beyond its uninitialised data.
func TestAddressOfMovedHeaders(t *testing.T) {
	mappings := []target.Mapping{
		{Start: base, End: base + notesAt, Path: "/a"},
		{Start: base + notesAt, End: base + notesAddr},
		{Start: base + notesAddr, End: base + notesAddr + page, Offset: notesAt, Path: "/a"},
	}
	if got, want := AddressOf(notesAt+8, mappings), target.Addr(base+notesAddr+8); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
