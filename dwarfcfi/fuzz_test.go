package dwarfcfi

import (
	"debug/elf"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

// checkRows holds an entry, sound or damaged, to what Rows and Row promise.
func checkRows(t failer, entry Entry) {
	const rowsLookedUp = 200 // each look-up starts over
	next, count := entry.Start, 0
	for row, err := range entry.Rows() {
		if err != nil {
			_, lookupErr := entry.Row(next)
			if next < entry.End && lookupErr == nil {
				t.Fatalf("Rows fails at %#x with %v, but Row does not", next, err)
			}
			return
		}
		if row.Start != next || row.End <= row.Start {
			t.Fatalf("row %#x..%#x follows %#x", row.Start, row.End, next)
		}
		next = row.End
		if count++; count > rowsLookedUp {
			continue
		}
		for _, pc := range []uint64{row.Start, row.End - 1} {
			if got, err := entry.Row(pc); err != nil || !reflect.DeepEqual(got, row) {
				t.Fatalf("Row(%#x) = %v, %v; Rows gave %v", pc, got, err, row)
			}
		}
		for i := 1; i < len(row.Registers); i++ {
			if row.Registers[i-1].Reg >= row.Registers[i].Reg {
				t.Fatalf("registers out of order: %v", row.Registers)
			}
		}
	}
	if next != entry.End {
		t.Fatalf("rows end at %#x, the entry at %#x", next, entry.End)
	}
}

func checkSection(t failer, s Section) {
	table := NewTable(s)
	for entry, err := range table.Entries() {
		if err != nil {
			continue
		}
		checkRows(t, entry)
		if found, err := table.Find(entry.Start); err == nil && !found.covers(entry.Start) {
			t.Fatalf("Find(%#x) gave %#x..%#x", entry.Start, found.Start, found.End)
		}
	}
}

const sampleInstructions = "\x41\x0e\x10\x86\x02\x43\x0d\x06\x0a\x2d\x02\x40\xc6\x0f\x02\x77\x08\x41\x0b\x10\x03\x02\x76\x78"

func sampleSection(b builder) Section {
	first := b.function(b.cie(plainCIE), 0x1000, 0x1100, sampleInstructions)
	second := b.function(b.cie(augmented("zPLRS", "\x9b"+le32(1)+"\x1b\x04")), 0x2000, 0x2100, "\x00"+sampleInstructions)
	s := b.section(first, second)
	s.Machine = elf.EM_AARCH64
	return s
}

func TestRandomDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := sampleSection(builder{format: Format(rapid.IntRange(0, 1).Draw(t, "format")), dwarf64: rapid.Bool().Draw(t, "dwarf64")})
		for _, value := range rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "values") {
			data := rapid.SampledFrom([][]byte{s.Data, s.Index}).Draw(t, "section")
			data[rapid.IntRange(0, len(data)-1).Draw(t, "offset")] = value
			checkSection(t, s)
		}
	})
}

func FuzzSection(f *testing.F) {
	for _, b := range []builder{{}, {format: DebugFrame}, {format: DebugFrame, dwarf64: true}} {
		s := sampleSection(b)
		f.Add(s.Data, s.Index, b.format == DebugFrame)
	}
	f.Fuzz(func(t *testing.T, data, index []byte, debug bool) {
		s := Section{Machine: elf.EM_AARCH64, Data: data, Addr: sectionAddr, Index: index, IndexAddr: indexAddr}
		if debug {
			s.Format = DebugFrame
		}
		checkSection(t, s)
	})
}

func FuzzInstructions(f *testing.F) {
	f.Add(sampleInstructions)
	f.Fuzz(func(t *testing.T, code string) {
		s := oneFunction(plainCIE, code)
		s.Machine = elf.EM_AARCH64
		checkSection(t, s)
	})
}

func FuzzExpression(f *testing.F) {
	f.Add([]byte("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"))
	f.Add([]byte("\x31\x1c\x12\x28\xfa\xff\x94\x04"))
	f.Fuzz(func(t *testing.T, code []byte) {
		addr, _, addrErr := RegisterRule{Rule: Rule{Kind: ValueExpression, Expression: code}}.Recover(fakeMachine{}, 0x20)
		_, savedAt, err := RegisterRule{Rule: Rule{Kind: AtExpression, Expression: code}}.Recover(fakeMachine{}, 0x20)
		if err == nil && (addrErr != nil || savedAt != addr) {
			t.Fatalf("saved at %#x, but the expression gives %#x, %v", savedAt, addr, addrErr)
		}
	})
}
