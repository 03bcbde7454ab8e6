package sidefile

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

// readInPieces gives a table a file as it grows to each of the sizes, and then whole.
func readInPieces(t rapid.TB, format *format, file string, sizes ...int) table {
	table, offset := format.newTable(), int64(0)
	for _, size := range append(sizes, len(file)) {
		done, err := table.read(strings.NewReader(file[offset:max(offset, int64(size))]))
		if err != nil {
			t.Fatal(err)
		}
		offset += done
	}
	return table
}

func describe(found match, _ bool) string {
	text := found.call.Function
	if found.call.Line != 0 {
		text += fmt.Sprintf(" %s:%d", found.call.File, found.call.Line)
	}
	if found.call.Doubts != nil {
		text += " (" + report.Note(&found.call) + ")"
	}
	return text
}

func TestPerfMapForms(t *testing.T) {
	for file, want := range map[string]string{
		"1a00 20 f\n":                         "f",
		"0x1A00 0X20 a  b::c (d)\n":           "a  b::c (d)",
		"\ufeff1a00 20 f\r\n\r\n":             "f",
		"\n  1a00\t20 \tf \n":                 "f",
		"1a00 20 old\n1a10 1 new\n":           "new",
		"1a00 20 old\n1a00 10 new\n":          "old",
		"1a00 20 f\n1a10 0 empty\n":           "f",
		"1a00 20 f\nnonsense\n1a00 2":         "f",
		"1a00 20 f\n1a00 20 ":                 "f",
		"1a00 20 f\n1a00 20 lo":               "lo (name may be cut short)",
		"10000000000001a00 20 too wide\n":     "",
		"ffffffffffffff00 10000 wraps\n":      "",
		"0 ffffffffffffffff everything\n":     "everything",
		"1a11 20 after\n1a00 10 just short\n": "",
	} {
		if got := describe(readInPieces(t, perfMapFormat, file).lookup(0x1a10)); got != want {
			t.Errorf("%q gives %q, want %q", file, got, want)
		}
	}
}

func TestPerfMapAgreesWithAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.OneOf(rapid.Uint64Range(0, 1<<14), rapid.Uint64())
		form := rapid.SampledFrom([]string{"%x %x %s\n", "%#x %X %s\r\n", "\n%016X\t%#x %s\n"})
		var lines []mapLine
		var file string
		for i := range rapid.IntRange(0, 30).Draw(t, "lines") {
			start, size, name := number.Draw(t, "start"), number.Draw(t, "size"), fmt.Sprint("f ", i)
			lines = append(lines, mapLine{target.Addr(start), target.Addr(size), name})
			file += fmt.Sprintf(form.Draw(t, "form"), start, size, name)
		}
		table := readInPieces(t, perfMapFormat, file, rapid.IntRange(0, len(file)).Draw(t, "cut"))
		for _, probe := range lines {
			for _, pc := range []target.Addr{probe.start - 1, probe.start, probe.start + probe.size - 1, probe.start + probe.size} {
				want := ""
				for _, line := range lines {
					if line.start <= pc && pc-line.start < line.size {
						want = line.name
					}
				}
				if got := describe(table.lookup(pc)); got != want || table.flaw() != "" {
					t.Fatalf("%v is %q, want %q; flaw %q", pc, got, want, table.flaw())
				}
			}
		}
	})
}

// fuzzFormat requires that a file gives the same whether it is read at once or as it grows.
func fuzzFormat(f *testing.F, format *format, seed string) {
	f.Add(seed, uint(len(seed)/2), uint64(0x1010))
	f.Fuzz(func(t *testing.T, file string, cut uint, pc uint64) {
		whole := format.newTable()
		if _, err := whole.read(strings.NewReader(file)); err != nil {
			return
		}
		grown := format.newTable()
		done, _ := grown.read(strings.NewReader(file[:cut%uint(len(file)+1)]))
		if _, err := grown.read(strings.NewReader(file[done:])); err != nil {
			t.Fatal(err)
		}
		if got, want := describe(grown.lookup(target.Addr(pc))), describe(whole.lookup(target.Addr(pc))); got != want {
			t.Errorf("got %q in pieces, %q at once", got, want)
		}
	})
}

func FuzzPerfMap(f *testing.F) { fuzzFormat(f, perfMapFormat, "1000 20 f\r\n0x1010 8 g h\n10") }
