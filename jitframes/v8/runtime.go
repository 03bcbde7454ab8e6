package v8

import (
	"bytes"
	"fmt"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	runtimeName = "v8"
	// minCodeSize is less than any build of V8 has, and spares most modules a search.
	minCodeSize = 4 << 20
)

type runtime struct {
	info   unwind.Info
	space  *object.Space
	mem    *target.Memory
	layout *layout
	*builtins

	names namesState
	codes codeState
	// activeStack is nil until activeStackOffset has searched.
	activeStack *addr
}

// Detect returns the runtime of the V8 in module, or nil if it holds none.
func Detect(space *object.Space, module *object.Module) unwind.Runtime {
	if module.End-module.Start < minCodeSize {
		return nil
	}
	if text, _ := module.Section(".text"); module.File() != nil && len(text) < minCodeSize {
		return nil
	}
	var meta metadata
	if _, found := module.Lookup(metadataPrefix + "SmiTag"); found {
		meta = readMetadata(space.Mem, module)
	} else if !hasBuiltinNames(module.Constants()) {
		return nil
	}
	branch, full := readVersion(space.Mem, module)
	l := newLayout(branch, meta)
	r := &runtime{
		info:  unwind.Info{Name: runtimeName, Version: full, Module: module.Path, Unsupported: l.shortfall()},
		space: space, mem: space.Mem, layout: l, builtins: newBuiltins(space, module),
	}
	if space.Arch != target.AMD64 {
		return &unwind.NotPorted{Space: space, Runtime: r}
	}
	return r
}

// hasBuiltinNames recognises a V8 that has no symbols.
func hasBuiltinNames(constants []byte) bool {
	return bytes.Contains(constants, []byte(firstBuiltin+"\x00")) && bytes.Contains(constants, []byte(lazyDeoptBuiltin+"\x00"))
}

// readVersion returns zeros if the module has no symbols for its version.
func readVersion(mem *target.Memory, module *object.Module) (branch version, full string) {
	var numbers [4]int
	for i, part := range []string{"major", "minor", "build", "patch"} {
		symbol, found := module.Lookup("_ZN2v88internal7Version6" + part + "_E")
		number, err := mem.Uint(symbol.Addr, 4)
		if !found || err != nil {
			return version{}, ""
		}
		numbers[i] = int(number)
	}
	branch = version{numbers[0], numbers[1]}
	return branch, fmt.Sprintf("%v.%d.%d", branch, numbers[2], numbers[3])
}

func (r *runtime) Info() unwind.Info {
	info := r.info
	if r.blob == nil && r.lost != nil && info.Unsupported == "" {
		info.Unsupported = fmt.Sprintf("its builtins cannot be found, so script frames are missing: %v", r.lost)
	}
	return info
}

func (r *runtime) Layout() (string, *fields.Set) {
	switch {
	case len(r.layout.meta) == 0:
		return "none; frames are walked by their links alone", nil
	case r.layout.tabled:
		return fmt.Sprintf("%s* constants in the binary, and the table for %v", metadataPrefix, r.layout.version), nil
	}
	return metadataPrefix + "* constants in the binary, and no table", nil
}

// Prepare implements unwind.Preparer.
func (r *runtime) Prepare() {
	// No compiled function lies at the module's start, so asking about it finds the blob.
	r.blobOffset(r.builtins.module.Start)
	r.builtins.nameTable()
}

// Owns claims all generated code, since only a frame shows whose that is. Unwind declines the rest.
func (r *runtime) Owns(pc addr) bool {
	if _, inBlob := r.blobOffset(pc); inBlob {
		return true
	}
	return r.blob != nil && r.space.IsGenerated(pc)
}
