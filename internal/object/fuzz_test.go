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
	file, err := newFile("damaged", data)
	if err != nil {
		return true
	}
	defer file.Close()
	file.Debug.Dirs = []string{}
	file.lookup("main")
	file.dynamicTable().lookup("main")
	for symbol := range file.symbols("") {
		file.Locate(symbol.Addr)
	}
	_, plt := file.sectionAndAddr(".plt")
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

func TestIndexAgreesWithScanning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := &symbolTable{names: []byte("\x00a\x00b\x00_c\x00$x\x00")}
		for range rapid.IntRange(0, 60).Draw(t, "count") {
			table.records, _ = binary.Append(table.records, binary.LittleEndian, elf.Sym64{
				Name:  rapid.SampledFrom([]uint32{0, 1, 3, 5, 8}).Draw(t, "name"),
				Info:  rapid.SampledFrom([]uint8{0, uint8(elf.STT_FUNC)}).Draw(t, "kind"),
				Value: rapid.Uint64Range(0, 100).Draw(t, "value"),
				Size:  rapid.Uint64Range(0, 10).Draw(t, "size"),
				Shndx: 1,
			})
		}
		answer := func(m match) Symbol {
			for _, e := range []entry{m.covering, m.nearest} {
				if e.raw != nil {
					return e.symbol()
				}
			}
			return Symbol{}
		}
		index := newAddressIndex([]*symbolTable{{}, table})
		for addr := range uint64(112) {
			all := match{addr: addr}
			for i := range table.len() {
				all.consider(table.at(i))
			}
			if scanned, indexed := answer(all), answer(index.find(addr)); scanned != indexed {
				t.Fatalf("at %d: scanning gives %v, the index %v", addr, scanned, indexed)
			}
		}
	})
}
