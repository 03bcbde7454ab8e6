package ghc

import (
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
)

// forwardedTag is added to the address of the copy, which the collector leaves in
// place of the header of an object that it has moved.
const forwardedTag = 1

// moved returns where an object is now, if a running collection has copied it.
func (r *runtime) moved(object target.Addr) target.Addr {
	if header, err := r.space.Mem.Word(object); err == nil && header&forwardedTag != 0 {
		return header - forwardedTag
	}
	return object
}

// hasType reports whether there is a heap object of a closure type at an address.
func (r *runtime) hasType(object target.Addr, closureType uint32) bool {
	read := r.space.Mem.Reader()
	info := read.Word(object)
	if info&forwardedTag != 0 {
		info = read.Word(info - forwardedTag)
	}
	return read.U32(info-infoTypeBelow) == closureType && read.Err() == nil
}

func unsupportedLayout(what string, at target.Addr) error {
	return fmt.Errorf("no %s of the known layout is at %v (unsupported GHC build, or corrupt heap)", what, at)
}
