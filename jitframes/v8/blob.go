package v8

import (
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A blob is the builtins' code in the binary's text.
type blob struct{ start, size addr }

// A builtin is one piece of the blob.
type builtin struct {
	name string // as V8 has it: "JSEntry", "LdaZeroHandler"
	// start is in the same copy of the blob as the pc that was asked about.
	start, size addr
}

func findBlob(mem *target.Memory, module *object.Module) *blob {
	code, _ := module.Lookup("v8_Default_embedded_blob_code_")
	size, _ := module.Lookup("v8_Default_embedded_blob_code_size_")
	return &blob{code.Addr, addr(mem.Reader().U32(size.Addr))}
}

// blobOffset says where pc is in the blob, whichever copy of that it lies in.
func (r *runtime) blobOffset(pc addr) (addr, bool) {
	if r.space.Module(pc) == nil {
		copied, _ := r.space.Mapping(pc)
		original, _ := r.space.Mapping(r.blob.start)
		if copied.Path != original.Path {
			return 0, false
		}
		pc += original.Start - copied.Start + addr(copied.Offset-original.Offset)
	}
	return pc - r.blob.start, pc-r.blob.start < r.blob.size
}

// builtinAt returns the builtin that holds pc.
func (r *runtime) builtinAt(pc addr) (builtin, bool) {
	offset, ok := r.blobOffset(pc)
	if !ok {
		return builtin{}, false
	}
	symbol, _ := r.module.Symbol(r.blob.start + offset)
	return builtin{strings.TrimPrefix(symbol.Name, "Builtins_"), pc - (r.blob.start + offset - symbol.Addr), addr(symbol.Size)}, true
}
