package registered

import (
	"bytes"
	"slices"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	registerFunction = "__register_frame_info_bases"
	// sharedDataSize is more than all the variables of libgcc_s, which end the module.
	sharedDataSize = 2048
	// maxSharedSize tells libgcc_s from a larger library that exports a copy.
	maxSharedSize = 1 << 20
	// neighbourhood is how far a root may lie from a variable that libgcc's code addresses.
	neighbourhood = 16
)

// findVariables returns the words of a module that may hold libgcc's roots.
func (l *libgcc) findVariables(module *object.Module) []target.Addr {
	_, defined := module.Lookup(registerFunction)
	names, _ := module.Section(".dynstr")
	isExported := defined && (module.File() == nil || bytes.Contains(names, []byte(registerFunction)))
	if isExported && module.End-module.Start < maxSharedSize {
		return wordsIn(module.End-sharedDataSize, module.End)
	}
	// This spares a search through the code of most large libraries.
	if !defined && bytes.Contains(names, []byte("libgcc_s.so")) {
		return nil
	}
	var words []target.Addr
	text, start := module.Section(".text")
	code := machine.For(l.space.Arch, l.space.Mem)
	for _, found := range findRegisterCode[l.space.Arch](text) {
		for _, variable := range code.Addresses(text[found.from:found.to], start+target.Addr(found.from)) {
			if module.Contains(variable) && !module.HasCode(variable) {
				words = append(words, wordsIn(variable-neighbourhood, variable+neighbourhood+1)...)
			}
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func wordsIn(start, end target.Addr) (words []target.Addr) {
	for addr := start &^ (target.WordSize - 1); addr < end; addr += target.WordSize {
		words = append(words, addr)
	}
	return words
}
