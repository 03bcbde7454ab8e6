package dwarfcfi

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/decode"
)

func TestPointerEncodings(t *testing.T) {
	b := bases{text: 0x10000, data: 0x20000, function: 0x30000, readWord: func(addr uint64) (uint64, error) {
		return fakeMachine{}.Read(addr, 8)
	}}
	for _, test := range []struct {
		encoding encoding
		data     string
		want     int64
	}{
		{0x00, le64(1 << 40), 1 << 40},
		{0x01, "\xff\x7e", 16255},
		{0x02, "\xfe\xff", 0xfffe},
		{0x03, "\xfe\xff\xff\xff", 0xfffffffe},
		{0x04, le64(1 << 40), 1 << 40},
		{0x08, le64(math.MaxUint64), -1},
		{0x09, "\xff\x7e", -129},
		{0x0a, "\xfe\xff", -2},
		{0x0b, "\xfe\xff\xff\xff", -2},
		{0x0c, le64(math.MaxUint64), -1},
		{0x1b, "\xfe\xff\xff\xff", 0x1003},
		{0x22, "\x01\x00", 0x10001},
		{0x32, "\x01\x00", 0x20001},
		{0x42, "\x01\x00", 0x30001},
		{0x50, "pad" + le64(7), 7},
		{0x9b, le32(0x0b), 0x1716151413121110},
	} {
		c := cursor{decode.At([]byte(test.data), 0), 0x1005}
		if got := int64(c.pointer(test.encoding, b)); got != test.want || c.Err() != nil || c.More() {
			t.Errorf("encoding %#x: got %#x, %v after %d bytes; want %#x", test.encoding, got, c.Err(), c.Pos(), test.want)
		}
	}
}

func TestNumbersRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u, s := rapid.Uint64().Draw(t, "unsigned"), rapid.Int64().Draw(t, "signed")
		c := decode.At([]byte(uleb(u)+sleb(s)), 0)
		equal(t, c.ULEB(), u)
		equal(t, c.SLEB(), s)
		succeeds(t, c.Err())
	})
}

// augmented is a CIE like plainCIE, without instructions.
func augmented(letters, data string) string {
	return "\x01" + letters + "\x00\x01\x78\x10" + uleb(uint64(len(data))) + data
}

func TestCommonEntries(t *testing.T) {
	long, short := le64(codeStart)+le64(0x10), le32(codeStart)+le32(0x10)
	for name, test := range map[string]struct {
		cie, fde     string
		returnColumn uint16
		signal       bool
	}{
		"version 1":           {"\x01\x00\x01\x78\x81", long, 0x81, false},
		"version 3":           {"\x03\x00\x01\x78\x81\x02", long, 0x101, false},
		"version 4":           {"\x04\x00\x08\x00\x01\x78\x10", long, 16, false},
		"segment selector":    {"\x04\x00\x08\x02\x01\x78\x10", "cs" + long, 16, false},
		"eh":                  {"\x01eh\x00" + le64(1) + "\x01\x78\x10", long, 16, false},
		"S without z":         {"\x01S\x00\x01\x78\x10", long, 16, true},
		"zRS":                 {augmented("zRS", "\x03"), short + "\x00", 16, true},
		"zPLR":                {augmented("zPLR", "\x9b"+le32(1)+"\x1b\x03"), short + "\x04" + le32(0x17), 16, false},
		"omitted personality": {augmented("zPR", "\xff\x03"), short + "\x00", 16, false},
		"arm64's letters":     {augmented("zBGR", "\x03"), short + "\x00", 16, false},
		"unknown last letter": {augmented("zRX", "\x03\x17"), short + "\x01\x17", 16, false},
		"text-relative":       {augmented("zR", "\x23"), le32(0xf00) + le32(0x10) + "\x00", 16, false},
		"data-relative":       {augmented("zR", "\x33"), le32(0xe00) + le32(0x10) + "\x00", 16, false},
		"indirect":            {augmented("zR", "\x83"), le32(codeStart/2) + le32(0x10) + "\x00", 16, false},
	} {
		for _, b := range []builder{{}, {dwarf64: true}, {format: DebugFrame}, {format: DebugFrame, dwarf64: true}} {
			t.Run(fmt.Sprintf("%s/format %d/64-bit %v", name, b.format, b.dwarf64), func(t *testing.T) {
				b.cie(plainCIE)
				b.fde(b.cie(test.cie), test.fde+"\x12\x06\x7e")
				s := b.section()
				s.TextBase, s.DataBase = 0x100, 0x200
				s.ReadWord = func(addr uint64) (uint64, error) { return 2 * addr, nil }
				entry, err := NewTable(s).Find(codeStart)
				succeeds(t, err)
				equal(t, entry.Signal, test.signal)
				equal(t, collect(t, entry.Rows()), []Row{{
					Start: codeStart, End: codeStart + 0x10, ReturnColumn: test.returnColumn,
					CFA: Rule{Kind: InRegister, Reg: 6, Offset: 16},
				}})
			})
		}
	}
}

func TestDamagedCommonEntries(t *testing.T) {
	for want, body := range map[string]string{
		"unsupported version 2":         "\x02\x00\x01\x78\x10",
		"unsupported address size 4":    "\x04\x00\x04\x00\x01\x78\x10",
		"string has no end":             "\x01zR",
		"unknown letter 'Q'":            "\x01Q\x00\x01\x78\x10",
		"unknown letter 'X'":            augmented("zXR", "\x00\x00"),
		"ends too soon":                 augmented("zR", ""),
		"unknown pointer encoding 0x05": augmented("zR", "\x05"),
		"unknown pointer encoding 0xff": augmented("zR", "\xff"),
		"no memory to read it from":     augmented("zR", "\x80"),
		"CIE advances":                  plainCIE + "\x41",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := rowAt(oneFunction(body, "\x00"), codeStart)
			failsWith(t, err, want)
		})
	}
}

func TestUnreadableIndirectPointer(t *testing.T) {
	s := oneFunction(augmented("zR", "\x80"), "\x00")
	s.ReadWord = func(uint64) (uint64, error) { return 0, errNoMemory }
	_, err := rowAt(s, codeStart)
	equal(t, err, errNoMemory)
}
