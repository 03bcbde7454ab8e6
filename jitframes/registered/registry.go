package registered

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The structures of capi/registry.c.
const (
	registrySymbol  = "jitbt_registry"
	registryVersion = 1

	registryChanges     = 8
	registryDescriptors = 16
	registryRanges      = 24 // a link for each level of a skip list
	registryLevels      = 16

	rangeStart    = 0
	rangeEnd      = 8
	rangeFunction = 16
	rangeFile     = 24
	rangeLine     = 32
	rangeLinks    = 40

	textNext = 0
	textName = 8
	textData = 16
	textSize = 24

	maxTexts = 1 << 10
)

// A Registry is the address of what a program has told libjitbt.
type Registry target.Addr

// FindRegistry returns zero for a module without one, and an error for one that cannot be read.
func FindRegistry(mem *target.Memory, module *object.Module) (Registry, error) {
	symbol, ok := module.Lookup(registrySymbol)
	if !ok {
		return 0, nil
	}
	// The version may be unreadable or zero while the library is being loaded.
	if version, _ := mem.Uint(symbol.Addr, target.WordSize); version > registryVersion {
		return 0, fmt.Errorf("%s keeps its names and descriptors in format %d, which needs a newer jitbt", module.Path, version)
	}
	return Registry(symbol.Addr), nil
}

// Name returns the call that the program has named for pc, if any.
func (g Registry) Name(mem *target.Memory, pc target.Addr) (unwind.Call, bool) {
	r := mem.Reader()
	found := g.rangeAt(r, pc)
	if found == 0 {
		return unwind.Call{}, false
	}
	call := unwind.Generated
	call.Function, call.File = r.CString(r.Word(found+rangeFunction), limits.Name), r.CString(r.Word(found+rangeFile), limits.Name)
	call.Line = max(0, int(r.I32(found+rangeLine)))
	return call, r.Err() == nil
}

// Code returns the bounds of what Name names.
func (g Registry) Code(mem *target.Memory, pc target.Addr) unwind.Code {
	r := mem.Reader()
	if found := g.rangeAt(r, pc); found != 0 {
		return unwind.Code{Start: r.Word(found + rangeStart), End: r.Word(found + rangeEnd)}
	}
	return unwind.Code{}
}

// rangeAt returns the record of the range that holds pc, or zero.
func (g Registry) rangeAt(r *target.Reader, pc target.Addr) target.Addr {
	links := target.Addr(g) + registryRanges
	var next, passed target.Addr
	for level, steps := registryLevels-1, 0; level >= 0 && steps < limits.Registrations; steps++ {
		next = r.Word(links + target.Addr(level)*target.WordSize)
		if next == 0 || r.Word(next+rangeEnd) > pc {
			level--
			continue
		}
		end := r.Word(next + rangeEnd)
		if end <= passed {
			return 0 // damaged, since ranges ascend
		}
		links, passed = next+rangeLinks, end
	}
	if next == 0 || pc < r.Word(next+rangeStart) || pc >= r.Word(next+rangeEnd) {
		return 0
	}
	return next
}

// DescriptorChanges returns a number that changes whenever Descriptors does.
func (g Registry) DescriptorChanges(mem *target.Memory) uint64 {
	return mem.Reader().U64(target.Addr(g) + registryChanges)
}

// A Text is a descriptor as the program gave it.
type Text struct {
	Name string
	Data []byte
}

// Descriptors lists the loaded descriptors, newest first, as far as they can be read.
func (g Registry) Descriptors(mem *target.Memory) (texts []Text, err error) {
	r := mem.Reader()
	for at := range r.List(r.Word(target.Addr(g)+registryDescriptors), textNext, maxTexts) {
		size := r.U64(at + textSize)
		if size > limits.Descriptor {
			r.Failf("one claims %d bytes, over the limit of %s", size, limits.Size(limits.Descriptor))
		}
		if text := (Text{r.CString(r.Word(at+textName), limits.Name), r.Bytes(r.Word(at+textData), int(size))}); r.Err() == nil {
			texts = append(texts, text)
		}
	}
	if r.Err() != nil {
		return texts, fmt.Errorf("the descriptors that the program loaded: %w", r.Err())
	}
	return texts, nil
}
