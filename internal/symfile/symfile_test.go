package symfile

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

// Go's own readers must find what was written, and no line for the next address.
func TestReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-z<\[ é]{1,30}`)
		file := File{Machine: elf.EM_X86_64, Language: "c++"}
		for i := range rapid.IntRange(1, 5).Draw(t, "count") {
			start := target.Addr(i+1) << 40
			file.Functions = append(file.Functions, Function{text.Draw(t, "name"), start, start + 100})
			file.Lines = append(file.Lines, Line{
				Addr: start + 7, Source: Source{Name: "/" + text.Draw(t, "file")}, Line: rapid.IntRange(1, 1<<30).Draw(t, "line"),
				Inlined: rapid.SampledFrom([]string{"", "inner"}).Draw(t, "inlined"), Within: start,
			})
		}
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		read, err := elf.NewFile(bytes.NewReader(file.Bytes()))
		check(err)
		symbols, err := read.Symbols()
		check(err)
		info, err := read.DWARF()
		check(err)
		for i, want := range file.Lines {
			symbol := symbols[i]
			if got := (Function{symbol.Name, target.Addr(symbol.Value), target.Addr(symbol.Value + symbol.Size)}); got != file.Functions[i] {
				t.Fatalf("got %v, want %v", got, file.Functions[i])
			}
			entries := info.Reader()
			unit, err := entries.SeekPC(uint64(want.Addr))
			check(err)
			child, err := entries.Next()
			check(err)
			if name, _ := child.Val(dwarf.AttrName).(string); name != want.Inlined {
				t.Fatalf("the function is %q, want %q", name, want.Inlined)
			}
			table, err := info.LineReader(unit)
			check(err)
			var row dwarf.LineEntry
			check(table.SeekPC(uint64(want.Addr), &row))
			if row.Line != want.Line || row.File.Name != want.Source.Name || row.IsStmt {
				t.Fatalf("got %+v, want %+v", row, want)
			}
			if table.SeekPC(uint64(want.Addr+1), &row) == nil {
				t.Fatalf("the next address has line %d", row.Line)
			}
		}
	})
}
