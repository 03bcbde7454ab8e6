package names

import (
	"debug/elf"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/skip"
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

// link puts the module between a label without a size and a C function whose
// name could be Haskell's. One symbol stands for the runtime.
func link(t *testing.T, flags string) (program string, headers *elf.File) {
	skip.Without(t, "gcc", "ghc")
	cmd := exec.Command("sh", "-ec", `cat >Shape.hs
		echo 'label: ret' | gcc -c -x assembler - -o before.o
		echo 'int SSL_get_info(void) { return 1; }' | gcc -c -x c - -o after.o
		ghc -O -c Shape.hs `+flags+`
		ld -e 0 --unresolved-symbols=ignore-all --defsym stg_gc_noregs=0 before.o Shape.o after.o -o shape`)
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(haskellSource)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	program = path.Join(cmd.Dir, "shape")
	headers, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { headers.Close() })
	return program, headers
}

// placesInText lists the different answers for the bytes of .text, sorted.
func placesInText(f *object.File, text *elf.Section) (places []object.Location) {
	for i := range text.Size {
		at := f.Locate(target.Addr(text.Addr + i))[0]
		if at.File != "" {
			at.File = path.Base(at.File)
		}
		if !slices.Contains(places, at) {
			places = append(places, at)
		}
	}
	slices.SortFunc(places, func(a, b object.Location) int { return strings.Compare(a.Function, b.Function) })
	return places
}

func TestHaskellNames(t *testing.T) {
	fromSource := []object.Location{{}, {Function: "Data.Shape.area", File: "Shape.hs", Line: 7}, {Function: "Data.Shape.area"},
		{Function: "Data.Shape.hidden", File: "Shape.hs", Line: 4}, {Function: "Data.Shape.parsed", File: "Shape.y", Line: 42}, {Function: "Data.Shape.parsed"},
		{Function: "SSL_get_info"}, {Function: "label"}}
	for flags, want := range map[string][]object.Location{
		"": {{}, {Function: "Data.Shape.$warea"}, {Function: "Data.Shape.$wparsed"}, {Function: "Data.Shape.area"},
			{Function: "Data.Shape.parsed"}, {Function: "SSL_get_info"}, {Function: "label"}},
		"-g":                  fromSource,
		"-g1 -split-sections": fromSource,
	} {
		program, headers := link(t, flags)
		file, err := object.Open(program)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		text := headers.Section(".text") // which starts with the label
		if diff := cmp.Diff(want, placesInText(file, text)); diff != "" {
			t.Errorf("with %q (-want +got):\n%s", flags, diff)
		}
		if at := file.Locate(target.Addr(text.Addr) + 40)[0]; at.Function == "label" {
			t.Errorf("with %q, hidden takes the name of the label before it", flags)
		}
	}
}

func TestDamagedHaskellDWARF(t *testing.T) {
	program, headers := link(t, "-g")
	whole, err := os.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		image := slices.Clone(whole)
		section := headers.Section(rapid.SampledFrom([]string{".debug_info", ".debug_line", ".debug_aranges", ".debug_abbrev"}).Draw(t, "section"))
		data := image[section.Offset:][:section.Size]
		for range rapid.IntRange(1, 6).Draw(t, "changes") {
			copy(data[rapid.IntRange(0, len(data)).Draw(t, "at"):], rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "bytes"))
		}
		file, err := object.NewLoadedFile("shape", image)
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range placesInText(file, headers.Section(".text")) {
			if (at.File == "") != (at.Line == 0) {
				t.Fatalf("got %+v", at)
			}
		}
	})
}
