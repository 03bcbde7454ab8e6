package core

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOmittedPagesOfDataFiles(t *testing.T) {
	const base, heldPages = 0x8000000, 100
	pages := func(text string, from, to int) (data []byte) {
		for n := from; n < to; n++ {
			data = append(data, bytes.Repeat(fmt.Appendf(nil, "%s%03d", text, n), page)[:page]...)
		}
		return data
	}
	rest := filled('r', page)
	original := slices.Concat(pages("old", 0, heldPages), rest)
	written := func(count int) []byte { return slices.Concat(pages("own", 0, count), pages("old", count, heldPages)) }
	for name, test := range map[string]struct {
		file, held []byte
		want       string
	}{
		"untouched":      {original, written(0), "rrrr"},
		"half written":   {original, written(50), "rrrr"},
		"mostly written": {original, written(90), "not in the core, and"},
		"replaced":       {slices.Concat(pages("new", 0, heldPages), rest), written(0), "not in the core, and"},
		"only zeros":     {slices.Concat(filled(0, heldPages*page), rest), filled(0, heldPages*page), "not in the core"},
		"no sample":      {original, nil, "not in the core"},
		"shorter":        {original[:heldPages*page], written(0), "not in the core"},
	} {
		// The file's first page is not mapped.
		path := write(t, filepath.Join(t.TempDir(), "classes.jsa"), slices.Concat(filled('h', page), test.file))
		b := &builder{regions: []region{{base, test.held}}}
		b.addThread(7, 11)
		const split = base + heldPages*page
		b.add(noteFile, encode([]uint64{2, page, base, split, 1, split, split + page, 1 + heldPages}, []byte(path+"\x00"+path+"\x00")))
		if got := read(openBytes(t, b.bytes(), Options{}), split, 4); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
