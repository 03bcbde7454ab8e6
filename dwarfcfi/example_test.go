package dwarfcfi_test

import (
	"debug/elf"
	"fmt"
	"log"

	"github.com/jitbt/jitbt/dwarfcfi"
)

// thread is an x86-64 thread that has just pushed rbp.
type thread struct{}

func (thread) Register(reg uint16) (uint64, error) {
	const rsp = 7
	if reg != rsp {
		return 0, fmt.Errorf("register %d is unknown", reg)
	}
	return 0x7000, nil
}

func (thread) Read(addr uint64, size int) (uint64, error) {
	word, ok := map[uint64]uint64{0x7000: 0x7040, 0x7008: 0x401234}[addr]
	if !ok || size != 8 {
		return 0, fmt.Errorf("cannot read %#x", addr)
	}
	return word, nil
}

// Unwind one frame. The bytes would come from an ELF file or from a JIT.
func Example() {
	table := dwarfcfi.NewTable(dwarfcfi.Section{
		Format:  dwarfcfi.EHFrame,
		Machine: elf.EM_X86_64,
		Data: []byte{
			18, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 3, // a CIE
			0x0c, 7, 8, 0x90, 1, // the state after a call
			18, 0, 0, 0, 26, 0, 0, 0, 0, 0x10, 0, 0, 0x20, 0, 0, 0, 0, // an FDE for 0x1000..0x1020
			0x41, 0x0e, 16, 0x86, 2, // one byte on, rbp is pushed
		},
	})

	const pc = 0x1001
	entry, err := table.Find(pc)
	if err != nil {
		log.Fatal(err)
	}
	row, err := entry.Row(pc)
	if err != nil {
		log.Fatal(err)
	}
	cfa, err := row.FrameAddress(thread{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("cfa = %#x (%v)\n", cfa, row.CFA)
	for _, saved := range row.Registers {
		value, _, err := saved.Recover(thread{}, cfa)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("r%d = %#x (%v)\n", saved.Reg, value, saved.Rule)
	}
	fmt.Printf("the return address is r%d\n", row.ReturnColumn)
	// Output:
	// cfa = 0x7010 (r7+16)
	// r6 = 0x7040 (at cfa-16)
	// r16 = 0x401234 (at cfa-8)
	// the return address is r16
}
