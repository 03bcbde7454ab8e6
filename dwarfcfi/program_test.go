package dwarfcfi

import (
	"debug/elf"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRegisterInstructions(t *testing.T) {
	for name, test := range map[string]struct {
		code string
		want []RegisterRule
	}{
		"nop":                          {"\x00", []RegisterRule{returnRule}},
		"GNU_args_size":                {"\x2e\x83\x01", []RegisterRule{returnRule}},
		"offset":                       {"\x83\x02", []RegisterRule{{3, Rule{Kind: AtOffset, Offset: -16}}, returnRule}},
		"offset_extended":              {"\x05\x80\x01\x7f", []RegisterRule{returnRule, {128, Rule{Kind: AtOffset, Offset: -1016}}}},
		"offset_extended_sf":           {"\x11\x03\x7f", []RegisterRule{{3, Rule{Kind: AtOffset, Offset: 8}}, returnRule}},
		"GNU_negative_offset_extended": {"\x2f\x03\x02", []RegisterRule{{3, Rule{Kind: AtOffset, Offset: 16}}, returnRule}},
		"val_offset":                   {"\x14\x10\x7f", []RegisterRule{{16, Rule{Kind: ValueOffset, Offset: -1016}}}},
		"val_offset_sf":                {"\x15\x10\x7f", []RegisterRule{{16, Rule{Kind: ValueOffset, Offset: 8}}}},
		"undefined":                    {"\x07\x10", []RegisterRule{{16, Rule{Kind: Undefined}}}},
		"same_value":                   {"\x08\x10", []RegisterRule{{16, Rule{Kind: SameValue}}}},
		"register":                     {"\x09\x10\x05", []RegisterRule{{16, Rule{Kind: InRegister, Reg: 5}}}},
		"expression":                   {"\x10\x10\x02\x77\x08", []RegisterRule{{16, Rule{Kind: AtExpression, Expression: []byte{0x77, 8}}}}},
		"val_expression":               {"\x16\x10\x01\x31", []RegisterRule{{16, Rule{Kind: ValueExpression, Expression: []byte{0x31}}}}},
		"restore to the CIE's rule":    {"\x07\x10\xd0", []RegisterRule{returnRule}},
		"restore to no rule":           {"\x83\x02\xc3", []RegisterRule{returnRule}},
		"restore_extended":             {"\x07\x10\x06\x10", []RegisterRule{returnRule}},
		"restore_state":                {"\x0a\x07\x10\x83\x02\x0b", []RegisterRule{returnRule}},
		"nested states":                {"\x0a\x08\x10\x0a\x07\x10\x0b", []RegisterRule{{16, Rule{Kind: SameValue}}}},
	} {
		t.Run(name, func(t *testing.T) {
			row, err := rowAt(oneFunction(plainCIE, test.code), codeStart)
			succeeds(t, err)
			equal(t, row, Row{
				Start: codeStart, End: codeEnd, ReturnColumn: 16,
				CFA: Rule{Kind: InRegister, Reg: 7, Offset: 8}, Registers: test.want,
			})
		})
	}
}

func TestFrameAddressInstructions(t *testing.T) {
	for name, test := range map[string]struct{ code, want string }{
		"def_cfa":                   {"\x0c\x06\x7f", "r6+127"},
		"def_cfa_sf":                {"\x12\x06\x7e", "r6+16"},
		"def_cfa_register":          {"\x0d\x06", "r6+8"},
		"def_cfa_offset":            {"\x0e\x80\x01", "r7+128"},
		"def_cfa_offset_sf":         {"\x13\x02", "r7-16"},
		"def_cfa_expression":        {"\x0f\x02\x77\x08", "expression(77 08)"},
		"register after expression": {"\x0e\x38\x0f\x01\x30\x0d\x07", "r7+56"},
		"offset after expression":   {"\x0f\x01\x30\x0e\x38", "expression(30)"},
		"restore_state":             {"\x0e\x20\x0a\x0c\x06\x10\x0b", "r7+32"},
	} {
		t.Run(name, func(t *testing.T) {
			row, err := rowAt(oneFunction(plainCIE, test.code), codeStart)
			succeeds(t, err)
			equal(t, row.CFA.String(), test.want)
		})
	}
}

func TestLocationInstructions(t *testing.T) {
	const codeFactor4 = "\x01\x00\x04\x78\x10"
	for name, test := range map[string]struct {
		code string
		ends []uint64
	}{
		"advance_loc":       {"\x43\x7f", []uint64{0x100c, 0x1108, codeEnd}},
		"advance_loc1":      {"\x02\xff", []uint64{0x13fc, codeEnd}},
		"advance_loc2":      {"\x03\x00\x80", []uint64{0x21000, codeEnd}},
		"advance_loc4":      {"\x04\x00\x00\x01\x00", []uint64{0x41000, codeEnd}},
		"MIPS_advance_loc8": {"\x1d" + le64(2), []uint64{0x1008, codeEnd}},
		"set_loc":           {"\x01" + le64(0x1234), []uint64{0x1234, codeEnd}},
		"by nothing":        {"\x40\x41\x40", []uint64{0x1004, codeEnd}},
		"past the end":      {"\x04\xff\xff\xff\xff\x41", []uint64{codeEnd}},
		"overflowing":       {"\x1d" + le64(1<<62+1), []uint64{codeEnd}},
	} {
		t.Run(name, func(t *testing.T) {
			entry, err := NewTable(oneFunction(codeFactor4, test.code)).Find(codeStart)
			succeeds(t, err)
			var ends []uint64
			for _, row := range collect(t, entry.Rows()) {
				ends = append(ends, row.End)
			}
			equal(t, ends, test.ends)
		})
	}
}

func TestReturnSigning(t *testing.T) {
	for code, want := range map[string]bool{
		"":                 false,
		"\x2d":             true,
		"\x2c":             true,
		"\x2d\x2d":         false,
		"\x2d\x0a\x2d\x0b": true,
		"\x16\x22\x01\x31": true,
		"\x16\x22\x01\x30": false,
	} {
		s := oneFunction(plainCIE, code)
		s.Machine = elf.EM_AARCH64
		if row, err := rowAt(s, codeStart); err != nil || row.ReturnSigned != want {
			t.Errorf("% x: signed = %v, %v; want %v", code, row.ReturnSigned, err, want)
		}
	}
}

func TestDamagedInstructions(t *testing.T) {
	var manyRules string
	for reg := range uint64(maxRules + 1) {
		manyRules += "\x08" + uleb(reg)
	}
	for want, code := range map[string]string{
		"unknown instruction 0x17":   "\x17",
		"unknown on EM_X86_64":       "\x2d",
		"ends too soon":              "\x0f\x7f\x30",
		"longer than 64 bits":        "\x0e" + strings.Repeat("\x80", 10) + "\x01",
		"above 65535":                "\x07" + uleb(1<<16),
		"goes backwards":             "\x01" + le64(codeStart),
		"no state remembered":        "\x0b",
		"more than 64 remembered":    strings.Repeat("\x0a", maxRemembered+1),
		"more than 256 registers":    manyRules,
		".eh_frame entry at offset ": "\x0c",
	} {
		t.Run(want, func(t *testing.T) {
			s := oneFunction(plainCIE, "\x41"+code)
			_, err := rowAt(s, codeStart)
			succeeds(t, err) // the row before the damage stands
			_, err = rowAt(s, codeStart+1)
			failsWith(t, err, want)
		})
	}
}

func TestRowOutsideEntry(t *testing.T) {
	entry, err := NewTable(oneFunction(plainCIE, "")).Find(codeStart)
	succeeds(t, err)
	for _, pc := range []uint64{codeStart - 1, codeEnd} {
		_, err = entry.Row(pc)
		equal(t, err, ErrNoEntry)
	}
	equal(t, collect(t, Entry{End: 1}.Rows()), nil)
}

// Random programs must give the rows of a model that keeps a plain array.
func TestRowsFollowModel(t *testing.T) {
	type model struct {
		cfaOffset int64
		saved     [20]int64 // 0 for no rule
	}
	rapid.Check(t, func(t *rapid.T) {
		initial := model{cfaOffset: 8, saved: [20]int64{16: -8}}
		now, start := initial, uint64(codeStart)
		var stack []model
		var code string
		var want []Row
		endRow := func(end uint64) {
			row := Row{Start: start, End: end, ReturnColumn: 16, CFA: Rule{Kind: InRegister, Reg: 7, Offset: now.cfaOffset}}
			for reg, offset := range now.saved {
				if offset != 0 {
					row.Registers = append(row.Registers, RegisterRule{uint16(reg), Rule{Kind: AtOffset, Offset: offset}})
				}
			}
			want, start = append(want, row), end
		}
		for _, action := range rapid.SliceOfN(rapid.IntRange(0, 5), 0, maxRemembered).Draw(t, "actions") {
			reg, n := rapid.Uint64Range(0, 19).Draw(t, "reg"), rapid.Int64Range(1, 1000).Draw(t, "n")
			switch {
			case action == 0:
				code, now.saved[reg] = code+"\x11"+uleb(reg)+sleb(-n), 8*n
			case action == 1:
				code, now.saved[reg] = code+"\x06"+uleb(reg), initial.saved[reg]
			case action == 2:
				code, now.cfaOffset = code+"\x0e"+uleb(uint64(n)), n
			case action == 3:
				code, stack = code+"\x0a", append(stack, now)
			case action == 4 && len(stack) > 0:
				code, now, stack = code+"\x0b", stack[len(stack)-1], stack[:len(stack)-1]
			default:
				code += "\x04" + le32(uint64(n))
				endRow(start + uint64(n))
			}
		}
		endRow(codeEnd)

		entry, err := NewTable(oneFunction(plainCIE, code)).Find(codeStart)
		succeeds(t, err)
		equal(t, collect(t, entry.Rows()), want)
		checkRows(t, entry)
	})
}
