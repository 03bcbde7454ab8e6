package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

func samples(t testing.TB) [][]byte {
	w := newWorkshop(t)
	w.split("-gz -Wl,-z,noseparate-code labels.s")
	w.sh("gcc -c -g program.c", "objcopy --add-gnu-debuglink=program.debug stripped")
	var files [][]byte
	for _, name := range []string{"full", "stripped", "program.o"} {
		data, err := os.ReadFile(w.path(name))
		w.check(err)
		files = append(files, data)
	}
	return files
}

// askEverything reports whether every address got an answer.
func askEverything(data []byte) bool {
	file, err := NewFile("damaged", data)
	if err != nil {
		return true
	}
	defer file.Close()
	file.Debug.Dirs = []string{}
	file.Lookup("main")
	file.dynamicTable().lookup("main")
	for symbol := range file.Symbols("") {
		file.Locate(symbol.Addr)
	}
	_, plt := file.Section(".plt")
	for offset := range uint64(8) {
		if len(file.Locate(target.Addr(plt+offset*pltEntrySize))) == 0 {
			return false
		}
	}
	return true
}

func FuzzFile(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !askEverything(data) {
			t.Error("an address got no answer")
		}
	})
}

func TestDamagedFiles(t *testing.T) {
	files := samples(t)
	rapid.Check(t, func(t *rapid.T) {
		data := bytes.Clone(files[rapid.IntRange(0, len(files)-1).Draw(t, "file")])
		for range rapid.IntRange(1, 200).Draw(t, "count") {
			data[rapid.Uint64().Draw(t, "place")*0x9e3779b9%uint64(len(data))] ^= rapid.Byte().Draw(t, "flip")
		}
		if !askEverything(data) {
			t.Error("an address got no answer")
		}
	})
}

func TestScanningAgreesWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := &symbolTable{names: []byte("\x00a\x00b\x00_c\x00$x\x00")}
		for range rapid.IntRange(0, 12).Draw(t, "count") {
			table.records, _ = binary.Append(table.records, binary.LittleEndian, elf.Sym64{
				Name:  rapid.SampledFrom([]uint32{0, 1, 3, 5, 8}).Draw(t, "name"),
				Value: rapid.Uint64Range(0, 20).Draw(t, "value"),
				Size:  rapid.Uint64Range(0, 10).Draw(t, "size"),
				Shndx: 1,
			})
		}
		answer := func(scans int, addr uint64) Symbol {
			m := (&addressIndex{tables: []*symbolTable{table}, scans: scans}).find(addr)
			for _, e := range []entry{m.covering, m.nearest} {
				if e.raw != nil {
					return e.symbol()
				}
			}
			return Symbol{}
		}
		for addr := range uint64(32) {
			if scanned, sorted := answer(0, addr), answer(scansBeforeSorting, addr); scanned != sorted {
				t.Fatalf("at %d: scanning gives %v, sorting %v", addr, scanned, sorted)
			}
		}
	})
}
