package registered

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	registerFunction = "__register_frame_info_bases"
	// sharedDataSize is more than all the variables of libgcc_s, which end the module.
	sharedDataSize = 2048
	// maxSharedSize tells libgcc_s from a larger library that exports a copy.
	maxSharedSize = 1 << 20
	// registryCodeSize spans the functions that register and deregister.
	registryCodeSize = 1024
	// neighbourhood is how far a root may lie from a variable that those name.
	neighbourhood = 16
)

// libgccVariables returns the words of a module that may hold libgcc's roots.
func libgccVariables(module *object.Module) []target.Addr {
	_, defined := module.Lookup(registerFunction)
	names, _ := module.Section(".dynstr")
	isExported := defined && (module.File() == nil || bytes.Contains(names, []byte(registerFunction)))
	if isExported && module.End-module.Start < maxSharedSize {
		return wordsIn(extent{module.End - sharedDataSize, module.End})
	}
	// This spares a search through the code of most large libraries.
	if !defined && bytes.Contains(names, []byte("libgcc_s.so")) {
		return nil
	}
	var words []target.Addr
	text, start := module.Section(".text")
	for _, variable := range registryReferences(text, start) {
		if module.Contains(variable) && !module.HasCode(variable) {
			words = append(words, wordsIn(extent{variable - neighbourhood, variable + neighbourhood + 1})...)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func wordsIn(e extent) (words []target.Addr) {
	for addr := e.start &^ (target.WordSize - 1); addr < e.end; addr += target.WordSize {
		words = append(words, addr)
	}
	return words
}

// registryReferences finds a copy of libgcc in x86-64 code, with or without
// symbols, by the instruction that gives a new record its flags:
//
//	movq $0x7f8, 32(REG)
//
// It returns what the code from there on may address relative to rip.
func registryReferences(text []byte, start target.Addr) (addrs []target.Addr) {
	const (
		opStore, opcodeDistance = 0xc7, 2
		modeMask, ripRelative   = 0xc7, 0x05
		displacementSize        = 4
		maxCopies               = 16
	)
	newFlags := []byte{0xf8, 0x07, 0, 0}
	for at, copies := 0, 0; copies < maxCopies; at += len(newFlags) {
		skipped := bytes.Index(text[at:], newFlags)
		if skipped < 0 {
			break
		}
		at += skipped
		if offset := at - 1; offset < opcodeDistance || text[offset] != recordFlags || text[offset-opcodeDistance] != opStore {
			continue
		}
		copies++
		for end := at + displacementSize; end <= min(at+registryCodeSize, len(text)); end++ {
			if field := end - displacementSize; text[field-1]&modeMask == ripRelative {
				displacement := int32(binary.LittleEndian.Uint32(text[field:]))
				addrs = append(addrs, start.Add(int64(end)+int64(displacement)))
			}
		}
	}
	return addrs
}
