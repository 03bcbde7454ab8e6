package machine

import (
	"debug/elf"
	"io"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/machine/arm64"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// TestARM64LayoutsMatchCFI holds what the instructions show against what the
// compiler says, at a sample of the C library's instructions and return addresses.
func TestARM64LayoutsMatchCFI(t *testing.T) {
	file, err := elf.Open("/usr/aarch64-linux-gnu/lib/libc.so.6")
	if err != nil {
		skip.Missing(t, err)
	}
	defer file.Close()
	text, frames := file.Section(".text"), file.Section(".eh_frame")
	data, _ := frames.Data()
	table := dwarfcfi.NewTable(dwarfcfi.Section{Format: dwarfcfi.EHFrame, Machine: file.Machine, Data: data, Addr: frames.Addr})
	code := For(target.ARM64, target.NewMemory(func(p []byte, addr target.Addr) error {
		if uint64(addr) < text.Addr {
			return io.EOF
		}
		_, err := text.ReadAt(p, int64(uint64(addr)-text.Addr))
		return err
	}))
	const everyCall, everyInstruction = 7, 67
	asked, answered := 0, 0
	for i := range text.Size / arm64.Size {
		at := target.Addr(text.Addr + i*arm64.Size)
		isCall := code.Decode(at, nil).Control == isa.Call
		entry, err := table.Find(uint64(at))
		if err != nil || isCall && i%everyCall != 0 || !isCall && i%everyInstruction != 0 || code.Decode(at, nil).IsNop {
			continue
		}
		row, _ := entry.Row(uint64(at))
		pc := at
		if isCall {
			pc += arm64.Size
		}
		for _, start := range []target.Addr{target.Addr(entry.Start), 0} {
			layout, ok := code.Layout(pc, !isCall, start, target.Addr(entry.End))
			if asked++; !ok {
				continue
			}
			if answered++; !matches(layout, row, !isCall) {
				t.Errorf("at %v, from %v: %+v, but CFA = %v, %v", at, start, layout, row.CFA, row.Registers)
			}
		}
	}
	if t.Logf("%d of %d places have a layout", answered, asked); answered*100 < asked*95 {
		t.Fail()
	}
}

// matches allows for a register that is both saved and unchanged.
func matches(layout Layout, row dwarfcfi.Row, interrupted bool) bool {
	saved := map[target.Reg]int64{}
	for _, rule := range row.Registers {
		if rule.Rule.Kind == dwarfcfi.AtOffset {
			saved[target.Reg(rule.Reg)] = rule.Rule.Offset
		}
	}
	if offset, ok := saved[target.X30]; ok {
		saved[target.XPC] = offset
	}
	if layout.Base == target.Reg(row.CFA.Reg) && layout.Offset != row.CFA.Offset {
		return false
	}
	if offset, ok := saved[target.X29]; ok && layout.Base == target.X29 && layout.Offset != -offset {
		return false
	}
	return !slices.ContainsFunc(layout.Saved, func(slot Slot) bool {
		offset, ok := saved[slot.Reg]
		return offset != slot.Offset && (ok || !interrupted)
	})
}
