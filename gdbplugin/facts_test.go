package main

import "testing"

func TestAMappingsNameMayHoldAnyBytes(t *testing.T) {
	f := facts{Mappings: "Mapped address spaces:\n\n  Start Addr End Addr Size Offset objfile\n" +
		"  0x1000 0x2000 0x1000 0x0 /a\xff\nb \n" + // as a kernel's core has it
		"  0x2000 0x3000 0x1000 0x0 /a\xff\\012b\n"} // as gcore's has
	mappings := f.mappings()
	if len(mappings) != 2 || mappings[0].Path != "/a\xff\nb" || mappings[1].Path != "/a\xff\nb" {
		t.Errorf("got %+v", mappings)
	}
}
