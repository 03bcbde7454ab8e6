package pclntab

import (
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
	"os"
	"testing"

	"pgregory.net/rapid"
)

// ownTable is that of this test's program.
func ownTable(t testing.TB) []byte {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	data, err := file.Section(".gopclntab").Data()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPlacesAreThoseOfTheStandardLibrary(t *testing.T) {
	data := ownTable(t)
	table, err := Open(data)
	if err != nil {
		t.Fatal(err)
	}
	theirs, err := gosym.NewTable(nil, gosym.NewLineTable(data, 0))
	if err != nil {
		t.Fatal(err)
	}
	start, end := table.Bounds()
	rapid.Check(t, func(t *rapid.T) {
		pc := rapid.Uint32Range(start, end-1).Draw(t, "pc")
		wantFile, wantLine, want := theirs.PCToLine(uint64(pc))
		f, ok := table.FuncAt(pc)
		if !ok || f.Name() != want.Name || uint64(f.Entry) != want.Entry {
			t.Fatalf("the function is %q at %#x, want %q at %#x", f.Name(), f.Entry, want.Name, want.Entry)
		}
		// Padding has no line.
		if file, line, err := f.placeAt(pc); wantLine > 0 && (file != wantFile || line != wantLine) || wantLine < 0 && err == nil {
			t.Fatalf("the place is %s:%d (%v), want %s:%d", file, line, err, wantFile, wantLine)
		}
	})
}

// smallTable has one function "f" of 8 bytes and a frame of 16, at line 5 of "f.go". From its
// fifth byte it runs "g", inlined at line 9, whose call is made at the offset parent.
func smallTable(parent uint32) (table, funcData []byte) {
	words := func(data []byte, values ...uint32) []byte {
		data, _ = binary.Append(data, binary.LittleEndian, values)
		return data
	}
	names, units, files := []byte("f\x00g\x00"), words(nil, 0), []byte("f.go\x00")
	const sizes, fileNumbers, lines, inlinedAt = 1, 4, 7, 12
	values := []byte{0, 34, 8, 0, 2, 8, 0, 12, 4, 8, 4, 0, 0, 4, 2, 4, 0}
	funcs := words(nil, 0, 16, 8, 0, 0, 0, 0, 0, sizes, fileNumbers, lines, 3, 0, 0, 4<<24, 0, 0, inlinedAt, absent, absent, absent, 0)
	table = words(nil, 0xfffffff1, 8<<24|1<<16, 1, 0, 1, 0, 0, 0)
	var parts []byte
	for _, part := range [][]byte{names, units, files, values, funcs} {
		table, parts = words(table, uint32(HeaderSize+len(parts)), 0), append(parts, part...)
	}
	return append(table, parts...), words(nil, 0, 2, parent, 0)
}

func callsAt(data, funcData []byte, pc uint32) ([]Call, error) {
	table, err := Open(data)
	if err != nil {
		return nil, err
	}
	table.FuncData = funcData
	table.Lookup("g")
	f, ok := table.FuncAt(pc)
	if !ok {
		return nil, errNoValue
	}
	f.FrameSize(pc)
	return f.Calls(pc)
}

func TestInlinedCalls(t *testing.T) {
	data, funcData := smallTable(1)
	calls, err := callsAt(data, funcData, 5)
	if err != nil || len(calls) != 2 || calls[0] != (Call{"g", "f.go", 9, 0}) || calls[1] != (Call{"f", "f.go", 5, 0}) {
		t.Errorf("got %v, %v", calls, err)
	}
	if _, err := callsAt(data, nil, 5); err != ErrNoFuncData {
		t.Errorf("without their records: %v", err)
	}
	for _, parent := range []uint32{5, 8} { // in itself, and outside the function
		data, funcData = smallTable(parent)
		if calls, err := callsAt(data, funcData, 5); err == nil {
			t.Errorf("a call that is made at %d gives %v", parent, calls)
		}
	}
}

func checkBounded(t interface{ Fatalf(string, ...any) }, data, funcData []byte, pc uint32) {
	if calls, err := callsAt(data, funcData, pc); (err == nil) != (len(calls) > 0) || len(calls) > maxInlined {
		t.Fatalf("%d calls, and the error %v", len(calls), err)
	}
}

func TestDamagedTables(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, funcData := smallTable(rapid.Uint32Range(0, 9).Draw(t, "parent"))
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		checkBounded(t, data[:len(data)-rapid.IntRange(0, 20).Draw(t, "cut")], funcData, rapid.Uint32Range(0, 9).Draw(t, "pc"))
	})
}

func FuzzTable(f *testing.F) {
	data, funcData := smallTable(1)
	f.Add(data, funcData, uint32(5))
	f.Fuzz(func(t *testing.T, data, funcData []byte, pc uint32) { checkBounded(t, data, funcData, pc) })
}
