package layout

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const moduleAt, stateAt = 0x10000, 0x11000

// A process has one module, with no symbols or DWARF, whose second page starts with _PyRuntime.
type process []byte

func (p process) Arch() *target.Arch                     { return target.AMD64 }
func (p process) Files(string, *target.Mapping) []string { return nil }

func (p process) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: moduleAt, End: moduleAt + target.Addr(len(p)), Path: "/python"}}, nil
}

func (p process) ReadAt(into []byte, at target.Addr) error {
	if at < moduleAt || at-moduleAt >= target.Addr(len(p)) {
		return errors.New("unmapped")
	}
	copy(into, p[at-moduleAt:])
	return nil
}

func load(state []byte) (*target.Memory, *object.Module) {
	p := make(process, 2*target.PageSize)
	header := elf.Header64{Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	headers, _ := binary.Append(nil, binary.LittleEndian, header)
	headers, _ = binary.Append(headers, binary.LittleEndian, elf.Prog64{Type: uint32(elf.PT_LOAD), Filesz: uint64(len(p)), Memsz: uint64(len(p))})
	copy(p, headers)
	copy(p[stateAt-moduleAt:], state)
	space := object.NewSpace(p)
	return space.Mem, space.Module(moduleAt)
}

func stateOf(words []uint64) []byte {
	data, _ := binary.Append([]byte("xdebugpy"), binary.LittleEndian, words)
	return data
}

func layoutOf(state []byte) (*Layout, error) {
	mem, module := load(state)
	return New(mem, module, ReadBuild(mem, module, stateAt), stateAt)
}

// published has the words after the cookie in _PyRuntime of one release of each branch.
var published = [][]uint64{
	{
		0x30d10f0, 0, 283408, 608, 632, 194984, 7272, 7264, 7344, 7400, 7656, 7640, 7648, 16, 7752, 0, 7768, 7760, 312, 0, 8, 16,
		72, 152, 160, 232, 32, 80, 8, 0, 56, 72, 70, 208, 112, 120, 128, 136, 68, 52, 96, 104, 200, 16, 8, 416, 24, 88, 168, 32,
		24, 16, 40, 24, 16, 48, 32, 40, 24, 16, 32, 16, 24, 40, 16, 32, 64, 32, 16, 40, 240, 200,
	},
	{
		0x30e08f0, 0, 316616, 784, 808, 225864, 7280, 7272, 7344, 7360, 7408, 7688, 7672, 7680, 16, 7784, 0, 7800, 7792, 7992, 0,
		832, 0, 8, 16, 72, 152, 160, 232, 32, 88, 8, 0, 56, 80, 74, 64, 0, 216, 112, 120, 128, 136, 68, 52, 96, 104, 208, 0, 16,
		8, 416, 24, 88, 168, 40, 32, 16, 40, 24, 16, 200, 24, 40, 32, 48, 32, 40, 24, 16, 32, 16, 24, 40, 16, 32, 64, 32, 16, 40,
		264, 192, 160, 24, 72, 67, 0, 8, 24, 304, 8076, 0,
	},
	{
		0x30f01f0, 0, 346568, 912, 936, 226240, 7272, 7264, 7336, 7352, 7400, 7592, 7576, 7584, 16, 7736, 0, 7752, 7744, 7944, 0,
		888, 0, 8, 16, 72, 80, 88, 96, 176, 184, 256, 32, 36, 40, 136, 288, 0, 88, 8, 0, 56, 80, 74, 64, 0, 216, 112, 120, 128,
		136, 68, 52, 96, 104, 208, 0, 16, 8, 424, 24, 88, 168, 32, 288, 944, 888, 40, 32, 16, 40, 24, 16, 200, 24, 40, 32, 48, 32,
		40, 24, 16, 32, 16, 24, 40, 16, 32, 64, 32, 16, 40, 56, 176, 112, 120, 1120, 104, 160, 24, 72, 67, 0, 8, 24, 344, 8028, 0,
	},
}

func TestVersionNumbers(t *testing.T) {
	for _, c := range []struct {
		number, isFree uint64
		want           Build
		text           string
	}{
		{0x030d01f0, 0, Build{Branch: "3.13", Version: "3.13.1"}, "3.13.1"},
		{0x030e11f0, 1, Build{Branch: "3.14", Version: "3.14.17", IsFreeThreaded: true}, "3.14.17t"},
		{0x030f00c2, 0, Build{Branch: "3.15", Version: "3.15.0rc2"}, "3.15.0rc2"},
		{0x030f00b4, 0, Build{Branch: "3.15", Version: "3.15.0b4", IsPreview: true}, "3.15.0b4"},
		{0x040000a0, 0, Build{Branch: "4.0", Version: "4.0.0a0", IsPreview: true}, "4.0.0a0"},
	} {
		mem, module := load(stateOf([]uint64{c.number, c.isFree}))
		if got := ReadBuild(mem, module, stateAt); got != c.want || got.String() != c.text {
			t.Errorf("%#x: got %#v, want %#v", c.number, got, c.want)
		}
	}
}

func TestVersionAmongConstants(t *testing.T) {
	const suffix = ".cpython-310-x86_64-linux-gnu.so\x00"
	for constants, want := range map[string]Build{
		suffix + "3.10.12\x00":                            {Branch: "3.10", Version: "3.10.12"},
		"3.1.2\x003x10.1\x003.10.4+\x00" + suffix:         {Branch: "3.10", Version: "3.10.4+"},
		suffix + "3.10.0rc1\x00":                          {Branch: "3.10", Version: "3.10.0rc1"},
		suffix + "3.10.0b2\x00":                           {Branch: "3.10", Version: "3.10.0b2", IsPreview: true},
		suffix + "3.10.1 is in a sentence\x00":            {Branch: "3.10", Version: "3.10"},
		".cpython-311d-x86_64-linux-gnu.so\x003.11.2\x00": {Branch: "3.11", Version: "3.11.2", IsDebug: true},
		".cpython-37m.so\x003.7.9\x00":                    {Branch: "3.7", Version: "3.7.9"},
		"3.10.12\x00.cpython-3":                           {},
	} {
		var got Build
		if got.readConstants([]byte(constants)); got != want {
			t.Errorf("%q: got %#v, want %#v", constants, got, want)
		}
	}
}

func TestUnsupportedBuildsSayWhy(t *testing.T) {
	for build, want := range map[Build]string{
		{}:                                "only the releases of 3.10 to 3.15 are known, and it has no DWARF",
		{Branch: "3.9"}:                   "only the releases of",
		{Branch: "3.16"}:                  "only the releases of",
		{Branch: "3.12", IsPreview: true}: "only the releases of",
		{Branch: "3.12", IsDebug: true}:   "it is a debug build, and it has no DWARF",
		{Branch: "3.13"}:                  "are not in the order of version 3.13",
	} {
		mem, module := load(nil)
		if _, err := New(mem, module, build, stateAt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%#v: got %v, want %s", build, err, want)
		}
	}
}

// The expected offsets are those of the branches' headers.
func TestPublishedOffsets(t *testing.T) {
	for i, want := range []string{
		"previous 8, locals 72, owner 70, name 120, digits 24, ascii 40",
		"previous 8, locals 80, owner 74, name 120, digits 24, ascii 40",
		"previous 8, locals 80, owner 74, name 120, digits 24, ascii 40",
	} {
		l, err := layoutOf(stateOf(published[i]))
		if err != nil {
			t.Fatal(err)
		}
		r := target.NewMemory(nil).Reader()
		got := fmt.Sprintf("previous %d, locals %d, owner %d, name %d, digits %d, ascii %d",
			l.Frame.Previous.Get(r), l.Frame.Locals.Get(r), l.Frame.Owner.Get(r), l.Code.Name.Get(r), l.Int.Digits.Get(r), l.String.ASCIISize.Get(r))
		if got != want {
			t.Errorf("%#x: got %s, want %s", published[i][0], got, want)
		}
	}
}

// A patched build may have a member more or less, which moves all that follow.
func TestShiftedOffsetsAreRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := slices.Clone(rapid.SampledFrom(published).Draw(t, "release"))
		// These come before the offsets of strings in every branch.
		at, count := rapid.IntRange(2, 60).Draw(t, "at"), rapid.IntRange(1, 3).Draw(t, "count")
		if rapid.Bool().Draw(t, "insert") {
			words = slices.Insert(words, at, slices.Repeat([]uint64{8 * rapid.Uint64Max(64).Draw(t, "offset")}, count)...)
		} else {
			words = slices.Delete(words, at, at+count)
		}
		if _, err := layoutOf(stateOf(words)); err == nil {
			t.Fatalf("%v is accepted", words)
		}
	})
}

func TestOffsetsOfAnotherBranchAreRefused(t *testing.T) {
	for i, words := range published {
		for j, other := range published {
			state := stateOf(slices.Concat(other[:1], words[1:]))
			if _, err := layoutOf(state); (err == nil) != (i == j) {
				t.Errorf("the offsets of %#x in %#x: %v", words[0], other[0], err)
			}
		}
	}
}

func FuzzPythonOffsets(f *testing.F) {
	for _, words := range published {
		f.Add(stateOf(words))
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		l, err := layoutOf(state)
		if err != nil {
			return
		}
		for _, field := range []Field{l.Runtime.Interpreters, l.Thread.Next, l.Frame.Previous, l.Frame.Code, l.Code.Name} {
			if n, known := field.Lookup(); !known || n < 0 || n >= maxOffset {
				t.Fatalf("a layout has the offset %d, known: %v", n, known)
			}
		}
	})
}

func FuzzPythonVersion(f *testing.F) {
	f.Add([]byte(".cpython-310d-x86_64-linux-gnu.so\x003.10.0b2+\x00"))
	f.Fuzz(func(t *testing.T, constants []byte) {
		var b Build
		if b.readConstants(constants); !strings.HasPrefix(b.Version, b.Branch) || strings.Trim(b.String(), "0123456789.+abrcd") != "" {
			t.Fatalf("got %#v", b)
		}
	})
}
