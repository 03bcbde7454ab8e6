package beam

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/jitbt/jitbt/internal/gdbjit"
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

// From OTP 29 the emulator exports only its interface for NIFs. So a stripped one's
// tables are found through the code of these functions, which use them.
const (
	atomReader    = "enif_get_atom_length"
	processReader = "enif_is_process_alive"
)

// maxInstructions bounds the code that is read in one go.
const maxInstructions = 1 << 12

// instructions yields the code from start up to end, or to what cannot be decoded.
func (r *runtime) instructions(start, end target.Addr) iter.Seq[*isa.Instruction] {
	return func(yield func(*isa.Instruction) bool) {
		code, in := machine.For(r.space.Arch, r.mem), isa.Instruction{Next: start}
		for n := 0; in.Next < end && n < maxInstructions; n++ {
			if in = code.Decode(in.Next, in.Changes[:0]); in.Control == isa.Invalid || !yield(&in) {
				return
			}
		}
	}
}

// constants yields the addresses in the emulator that some code loads into registers.
func (r *runtime) constants(start, end target.Addr) iter.Seq[target.Addr] {
	return func(yield func(target.Addr) bool) {
		for in := range r.instructions(start, end) {
			for _, c := range in.Changes {
				if addr := target.Addr(c.A.Offset); c.Op == isa.Move && c.A.IsConstant() && r.emulator.Contains(addr) && !yield(addr) {
					return
				}
			}
		}
	}
}

// findVariable keeps in known the address of a symbol, or else the first that a function uses and that fits.
func (r *runtime) findVariable(known *target.Addr, name, user string, fits func(target.Addr) bool) target.Addr {
	if *known != 0 {
		return *known
	}
	if symbol, ok := r.emulator.Lookup(name); ok {
		*known = symbol.Addr
	} else if symbol, ok := r.emulator.Lookup(user); ok {
		for addr := range r.constants(symbol.Addr, symbol.Addr+target.Addr(symbol.Size)) {
			if fits(addr) {
				*known = addr
				break
			}
		}
	}
	return *known
}

func (r *runtime) findProcessTable() target.Addr {
	return r.findVariable(&r.processTable, "erts_proc", processReader, func(table target.Addr) bool {
		read := r.mem.Reader()
		read.Word(read.Word(r.fields.tableSlots.At(read, table)))
		return bits.OnesCount32(read.U32(r.fields.tableSize.At(read, table))) == 1 && read.Err() == nil
	})
}

func (r *runtime) findAtomTable() target.Addr {
	return r.findVariable(&r.atomTable, "erts_atom_table", atomReader, func(table target.Addr) bool {
		return r.atomIn(r.mem.Reader(), table, 0) == "false"
	})
}

// findDescriptor knows a stripped emulator's by how it starts out in the file, and by the images that it leads to.
func (r *runtime) findDescriptor() target.Addr {
	if r.descriptor != 0 {
		return r.descriptor
	}
	if symbol, ok := r.emulator.Lookup(gdbjit.Descriptor); ok {
		r.descriptor = symbol.Addr
		return r.descriptor
	}
	var empty [gdbjit.DescriptorSize]byte
	binary.LittleEndian.PutUint32(empty[:], gdbjit.Version)
	data, start := r.emulator.Section(".data")
	for at := 0; at < len(data) && r.descriptor == 0; at += word {
		if addr := start + target.Addr(at); bytes.HasPrefix(data[at:], empty[:]) && r.listsCode(addr) {
			r.descriptor = addr
		}
	}
	return r.descriptor
}

func (r *runtime) listsCode(descriptor target.Addr) (lists bool) {
	_ = r.mem.Probe(func() {
		read := r.mem.Reader()
		image := read.Word(read.Word(descriptor+gdbjit.DescriptorFirst) + gdbjit.EntryImage)
		code := read.Word(image + imageBase)
		if kind := read.U32(image); kind == emulatorImage {
			code = read.Word(image + imageExit)
		} else if kind != moduleImage {
			return
		}
		lists = read.U32(descriptor) == gdbjit.Version && read.Err() == nil && r.space.IsGenerated(code)
	})
	return lists
}
