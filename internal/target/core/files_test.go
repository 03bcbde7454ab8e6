package core

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDataFileMovesWithItsLibrary(t *testing.T) {
	const base, split = 0x8000000, 0x8000000 + minAgreeing*page
	var held []byte
	for n := range minAgreeing * page / 8 {
		held = fmt.Appendf(held, "%08d", n)
	}
	store := t.TempDir()
	other, right := write(t, filepath.Join(store, "a/lib"), program("two")), write(t, filepath.Join(store, "b/lib"), program("one"))
	write(t, filepath.Join(store, "a/data"), slices.Concat(held, filled('w', page)))
	write(t, filepath.Join(store, "b/data"), slices.Concat(held, filled('r', page)))

	b := &builder{regions: []region{{programBase, program("one")[:page]}, {base, held}}}
	b.addThread(7, 11)
	b.add(noteFile, encode([]uint64{3, page, programBase, programBase + page, 0, base, split, 0, split, split + page, minAgreeing},
		[]byte("/absent/lib\x00"+strings.Repeat("/absent/data\x00", 2))))
	find := func([]byte, string) iter.Seq[string] { return slices.Values([]string{other, right}) }
	if got := read(openBytes(t, b.bytes(), Options{Find: find}), split, 4); got != "rrrr" {
		t.Errorf("read %q", got)
	}
}
