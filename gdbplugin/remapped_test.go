package main

import (
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestOnlyASecondMappingLeftOutOfACoreIsCode(t *testing.T) {
	files := []target.Mapping{
		{Start: 0x10000, End: 0x14000, Offset: 0x3000, Path: "libnode.so"}, // the builtins again
		{Start: 0x20000, End: 0x24000, Offset: 0x3000, Path: "other"},
		{Start: 0x30000, End: 0x34000, Offset: 0x3000, Path: "libnode.so"}, // dumped
		{Start: 0x41000, End: 0x49000, Offset: 0x1000, Path: "libnode.so"}, // the text
		{Start: 0x49000, End: 0x4a000, Offset: 0x8000, Path: "libnode.so"}, // shares its last page
	}
	markRemappedCode(files, []target.Mapping{{Start: 0x30000, End: 0x34000}})
	for i, file := range files {
		if file.Executable != (i == 0) {
			t.Errorf("the mapping at %v is executable: %v", file.Start, file.Executable)
		}
	}
}
