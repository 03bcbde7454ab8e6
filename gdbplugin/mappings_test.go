package main

import "testing"

func TestAMappingsNameMayHoldAnyBytes(t *testing.T) {
	mappings := parseMappings("Mapped address spaces:\n\n  Start Addr End Addr Size Offset Perms objfile\n" +
		"  0x2000 0x3000 0x1000 0x0 r-xp /a\xff\\012b\n")
	if len(mappings) != 1 || mappings[0].Path != "/a\xff\nb" || !mappings[0].Executable {
		t.Errorf("got %+v", mappings)
	}
}
