// Package process holds what every reader of a SpiderMonkey's state needs: its memory, mappings and layout.
package process

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

// RuntimeName is the engine's name in reports.
const RuntimeName = "spidermonkey"

// MaxText bounds a name, in characters. Computed names and data URLs can be of
// any length, so a longer one is cut and ends in an ellipsis.
const MaxText = 4096

type addr = target.Addr

// An AddressSpace is what the walk needs to know of the mappings of a process.
type AddressSpace interface {
	IsMapped(at addr) bool
	// InEngine reports whether an address is in the engine's own module.
	InEngine(at addr) bool
	// IsExecutable reports whether an address is in executable memory of no module.
	IsExecutable(at addr) bool
	// CodeFloor reports whether an address is in memory that may hold generated code, and where that memory begins.
	CodeFloor(at addr) (addr, bool)
}

// A View is the process at one stop. Those who embed it remember what they have read.
type View struct {
	AddressSpace
	Mem    *target.Memory
	Layout *layout.Layout
}

// FindField returns the offset of the first word of object that is a pointer and fits.
func (v *View) FindField(object addr, fits func(value addr) bool) (addr, bool) {
	const maxOffset = 320
	r := v.Mem.Reader()
	for offset := addr(0); offset < maxOffset && r.Err() == nil; offset += target.WordSize {
		if value := r.Word(object + offset); IsPointer(value) && v.IsMapped(value) && fits(value) {
			return offset, true
		}
	}
	return 0, false
}

// IsPointer reports whether a word may point to one of the engine's objects.
func IsPointer(a addr) bool { return a.Plausible() && a%target.WordSize == 0 }

// Damaged is the error of a frame that makes no sense.
func Damaged(at addr, format string, args ...any) error {
	return fmt.Errorf("damaged SpiderMonkey frame at %v: %s", at, fmt.Sprintf(format, args...))
}

// A Cache is a target.Cache of results that may be errors.
type Cache[K comparable, V any] struct{ results target.Cache[K, result[V]] }

type result[V any] struct {
	value V
	err   error
}

// Get returns the result for key, calling read if it is not yet known.
func (c *Cache[K, V]) Get(mem *target.Memory, key K, read func() (V, error)) (V, error) {
	known := c.results.Get(mem, key, func() (r result[V]) {
		r.value, r.err = read()
		return r
	})
	return known.value, known.err
}
