package object

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

// GHC emits hidden first and without a symbol, and gives the wrappers that it makes up no line.
const haskellSource = `module Data.Shape (area, parsed) where
{-# NOINLINE hidden #-}
hidden :: Int -> Int
hidden n = if n < 2 then n else hidden (n - 1) + hidden (n - 2)
{-# NOINLINE area #-}
area :: Int -> Int
area n = hidden n * 3
{-# LINE 40 "Shape.y" #-}
{-# NOINLINE parsed #-}
parsed :: Int -> Int
parsed n = area n + 5
`

// linkHaskell puts the module between a label without a size and a C function
// whose name could be Haskell's. One symbol stands for the runtime.
func (w workshop) linkHaskell(flags string) {
	w.check(os.WriteFile(w.path("Shape.hs"), []byte(haskellSource), 0o644))
	w.sh(`echo 'label: ret' | gcc -c -x assembler - -o before.o`,
		`echo 'int SSL_get_info(void) { return 1; }' | gcc -c -x c - -o after.o`,
		`ghc -O -c Shape.hs `+flags,
		`ld -e 0 --unresolved-symbols=ignore-all --defsym stg_gc_noregs=0 before.o Shape.o after.o -o shape`)
}

// placesInText lists the different answers for the bytes of .text, sorted.
func placesInText(f *File) (places []Location) {
	text, start := f.sectionAndAddr(".text")
	for i := range text {
		at := f.Locate(target.Addr(start) + target.Addr(i))[0]
		if at.File != "" {
			at.File = path.Base(at.File)
		}
		if !slices.Contains(places, at) {
			places = append(places, at)
		}
	}
	slices.SortFunc(places, func(a, b Location) int { return strings.Compare(a.Function, b.Function) })
	return places
}

func TestHaskellNames(t *testing.T) {
	fromSource := []Location{{}, {Function: "Data.Shape.area", File: "Shape.hs", Line: 7}, {Function: "Data.Shape.area"},
		{Function: "Data.Shape.hidden", File: "Shape.hs", Line: 4}, {Function: "Data.Shape.parsed", File: "Shape.y", Line: 42}, {Function: "Data.Shape.parsed"},
		{Function: "SSL_get_info"}, {Function: "label"}}
	for flags, want := range map[string][]Location{
		"": {{}, {Function: "Data.Shape.$warea"}, {Function: "Data.Shape.$wparsed"}, {Function: "Data.Shape.area"},
			{Function: "Data.Shape.parsed"}, {Function: "SSL_get_info"}, {Function: "label"}},
		"-g":                  fromSource,
		"-g1 -split-sections": fromSource,
	} {
		w := newWorkshop(t, "gcc", "ghc")
		w.linkHaskell(flags)
		file := w.open("shape")
		if diff := cmp.Diff(want, placesInText(file)); diff != "" {
			t.Errorf("with %q (-want +got):\n%s", flags, diff)
		}
		if at := file.Locate(w.address("shape", "label") + 40)[0]; at.Function == "label" {
			t.Errorf("with %q, hidden takes the name of the label before it", flags)
		}
	}
}

func TestDamagedHaskellDWARF(t *testing.T) {
	w := newWorkshop(t, "gcc", "ghc")
	w.linkHaskell("-g")
	whole, err := os.ReadFile(w.path("shape"))
	w.check(err)
	rapid.Check(t, func(t *rapid.T) {
		file, err := newFile("shape", slices.Clone(whole))
		w.check(err)
		// The section's bytes are the file's own.
		data, _ := file.sectionAndAddr(rapid.SampledFrom([]string{".debug_info", ".debug_line", ".debug_aranges", ".debug_abbrev"}).Draw(t, "section"))
		for range rapid.IntRange(1, 6).Draw(t, "changes") {
			copy(data[rapid.IntRange(0, len(data)).Draw(t, "at"):], rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "bytes"))
		}
		for _, at := range placesInText(file) {
			if (at.File == "") != (at.Line == 0) {
				t.Fatalf("got %+v", at)
			}
		}
	})
}
