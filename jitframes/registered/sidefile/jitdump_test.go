package sidefile

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

func pack(fields ...any) string {
	var data []byte
	for _, field := range fields {
		data, _ = binary.Append(data, binary.LittleEndian, field)
	}
	return string(data)
}

func header(pid uint32) string { return pack([]uint32{0x4A695444, 1, 40, 62, 0, pid}, [2]uint64{}) }

func record(kind uint32, body string) string {
	return pack(kind, uint32(16+len(body)), uint64(0)) + body
}

// codeByte fills every function, and the memory of the tests' process.
const codeByte = "\x90"

func load(index, vma, addr, size uint64, name string) string {
	return record(0, pack([]uint64{0, vma, addr, size, index})+name+"\x00"+strings.Repeat(codeByte, int(size)))
}

func move(index, from, to, size uint64) string {
	return record(1, pack([]uint64{0, to, from, to, size, index}))
}

// lines puts lines 1, 2, ... of a.c at the offsets.
func lines(addr uint64, offsets ...uint64) string {
	body, file := pack(addr, uint64(len(offsets))), "a.c"
	for i, offset := range offsets {
		body += pack(addr+offset, uint32(i+1), uint32(0)) + file + "\x00"
		file = sameFile
	}
	return record(2, body)
}

func TestJitdumpForms(t *testing.T) {
	f, llvm := load(1, 0x1000, 0x1000, 0x100, "f"), load(1, 0, 0x1000, 0x100, "f")
	for _, c := range []struct{ name, records, want string }{
		{"no lines", f, "f"},
		{"plain lines", lines(0x1000, 0, 0x50, 0x51) + f, "f a.c:2"},
		{"LLVM's lines", lines(0x1000, 0x40, 0x50, 0x90, 0x91) + llvm, "f a.c:3"},
		{"plain lines without a vma", lines(0x1000, 0, 0x40, 0x90) + llvm, "f a.c:2"},
		{"plain lines that start late", lines(0x1000, 0x40, 0x90) + f + lines(0x2000, 0) + load(2, 0x2000, 0x2000, 1, "g"), "f a.c:1"},
		{"ORC's lines", lines(0x1000, 0x40, 0x90) + f, "f a.c:2"},
		{"ORC's batch", lines(0x2000, 0x40) + lines(0x1000, 0x40, 0x90) + load(2, 0x2000, 0x2000, 0x80, "g") + f, "f a.c:2"},
		{"lines that may be either", lines(0x1000, 0x40, 0x90) + f + lines(0x2000, 0x48) + load(2, 0x2000, 0x2000, 0x80, "g"), "f (line unknown)"},
		{"lines that are alike either way", lines(0x1000, 0x40, 0x91) + f, "f a.c:1"},
		{"lines past the end", lines(0x1000, 0x48, 0x90, 0x130) + f, "f a.c:2"},
		{"before the first line", lines(0x1000, 0xa0) + f, "f"},
		{"lines of replaced code", lines(0x1000, 0) + f + load(2, 0, 0x1000, 0x60, "g"), "g"},
		{"moved here", lines(0x5000, 0, 0x50, 0x51) + load(1, 0, 0x5000, 0x60, "g") + move(1, 0x5000, 0x1000, 0x60), "g a.c:2"},
		{"moved away", f + move(1, 0x1000, 0x5000, 0x100), ""},
		{"other kinds", record(4, "unwind") + record(99, "") + f + record(3, ""), "f"},
		{"cut record", f + load(2, 0, 0x1000, 0x60, "g")[:70], "f"},
		{"unfilled room", f + strings.Repeat("\x00", 100), "f"},
		{"short record", record(0, "x") + f, "f"},
	} {
		if got := describe(readInPieces(t, jitdumpFormat, header(1)+c.records).lookup(0x1050)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestJitdumpAgreesWithAnArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const base, room = 0xfe0, 64 // across the edge of a cell
		var model [2 * room]string
		paint := func(start, size uint64, name string) {
			for i := range size {
				model[start+i] = name
			}
		}
		file, number := header(1), rapid.Uint64Range(1, room)
		for i := range rapid.Uint64Range(0, 12).Draw(t, "functions") {
			start, size, name := number.Draw(t, "start"), number.Draw(t, "size"), fmt.Sprint("f", i)
			file += lines(base+start, 0) + load(i, 0, base+start, size, name)
			if rapid.Bool().Draw(t, "moves") {
				to := number.Draw(t, "to")
				file += move(i, base+start, base+to, size)
				paint(start, size, "")
				start = to
			}
			paint(start, size, name+" a.c:1")
		}
		table := readInPieces(t, jitdumpFormat, file, rapid.IntRange(0, len(file)).Draw(t, "cut"))
		for i, want := range model {
			if got := describe(table.lookup(target.Addr(base + i))); got != want {
				t.Fatalf("%#x is %q, want %q", base+i, got, want)
			}
		}
	})
}

func FuzzJitdump(f *testing.F) {
	fuzzFormat(f, jitdumpFormat, header(1)+lines(0x2000, 0x40, 0x48)+load(1, 0, 0x2000, 0x20, "f")+move(1, 0x2000, 0x1000, 0x20))
}
