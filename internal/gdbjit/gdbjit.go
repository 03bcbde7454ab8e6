// Package gdbjit describes the list on which a JIT announces its code to debuggers.
// The images on it are ELF files, or in a format of the JIT's own.
package gdbjit

// Descriptor names the variable that heads the list. It opens with Version, in 32 bits.
const (
	Descriptor = "__jit_debug_descriptor"
	Version    = 1
)

// The offsets in the descriptor and in an entry.
const (
	DescriptorFirst = 16
	DescriptorSize  = 24

	EntryNext  = 0
	EntryImage = 16
	EntrySize  = 24
)
