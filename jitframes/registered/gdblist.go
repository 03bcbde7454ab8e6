package registered

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/gdbjit"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// The fields of an ELF file that say where its code is.
const (
	headerSections     = 40
	headerSectionCount = 60

	sectionFlags      = 8
	sectionAddr       = 16
	sectionSize       = 32
	sectionHeaderSize = 64
)

// A descriptor is one module's __jit_debug_descriptor.
type descriptor struct {
	addr target.Addr
	// watched means that the module also has the function on which gdb breaks.
	// Without it gdb ignores the list.
	watched bool
}

func findDescriptors(module *object.Module) []descriptor {
	symbol, ok := module.Lookup(gdbjit.Descriptor)
	if !ok {
		return nil
	}
	_, watched := module.Lookup("__jit_debug_register_code")
	return []descriptor{{symbol.Addr, watched}}
}

// gdbList reads the objects that JITs have listed for debuggers.
type gdbList struct {
	space       *object.Space
	descriptors moduleSearch[descriptor]
	objects     catalog[*listedObject]
	// watched holds the entries of this stop that gdb knows too.
	watched map[target.Addr]bool
}

func newGDBList(space *object.Space) *gdbList {
	g := &gdbList{space: space}
	g.descriptors.search = findDescriptors
	g.objects = catalog[*listedObject]{mem: space.Mem, list: g.list, read: g.read}
	return g
}

// objectAt returns the object whose code holds pc, or nil.
func (g *gdbList) objectAt(pc target.Addr) *listedObject {
	found, _ := g.objects.find(pc)
	return found
}

func (g *gdbList) list() nextRecord { return g.listFrom(g.descriptors.in(g.space)) }

func (g *gdbList) listFrom(descriptors []descriptor) nextRecord {
	var firsts []target.Addr
	g.watched = map[target.Addr]bool{}
	for _, d := range descriptors {
		if r := g.space.Mem.Reader(); r.U32(d.addr) == gdbjit.Version {
			first := r.Word(d.addr + gdbjit.DescriptorFirst)
			firsts = append(firsts, first)
			g.watched[first] = g.watched[first] || d.watched
		}
	}
	return explore(firsts, func(entry target.Addr) (bool, []target.Addr) {
		next, err := g.space.Mem.Word(entry + gdbjit.EntryNext)
		g.watched[next] = g.watched[entry]
		return err == nil, []target.Addr{next}
	})
}

// read takes only the section headers, and leaves the rest until a frame needs it.
func (g *gdbList) read(entry target.Addr) (*listedObject, addrRange) {
	mem := g.space.Mem
	r := mem.Reader()
	image, size := r.Word(entry+gdbjit.EntryImage), r.U64(entry+gdbjit.EntrySize)
	if string(r.Bytes(image, len(elf.ELFMAG))) != elf.ELFMAG {
		return nil, addrRange{}
	}
	headers := r.Bytes(image+r.Word(image+headerSections), int(r.U16(image+headerSectionCount))*sectionHeaderSize)

	found := &listedObject{watched: g.watched[entry]}
	var all addrRange
	for header := range slices.Chunk(headers, sectionHeaderSize) {
		field := func(offset int) target.Addr { return target.Addr(binary.LittleEndian.Uint64(header[offset:])) }
		code := addrRange{Start: field(sectionAddr), End: field(sectionAddr) + field(sectionSize)}
		if elf.SectionFlag(field(sectionFlags))&elf.SHF_EXECINSTR != 0 && 0 < code.Start && code.Start < code.End {
			found.code, all = append(found.code, code), join(all, code)
		}
	}
	open := func() *object.File {
		data, err := mem.Bytes(image, int(size))
		if err != nil {
			return nil
		}
		file, _ := object.NewLoadedFile(fmt.Sprintf("the object at %v", image), data)
		return file
	}
	var opened target.Memo[*object.File]
	found.open = func() *object.File { return opened.Get(mem, open) }
	return found, all
}

// A listedObject is an ELF object on the list. A nil one describes nothing.
type listedObject struct {
	code    []addrRange
	watched bool
	open    func() *object.File // gives nil if the object is damaged
}

func (o *listedObject) covers(pc target.Addr) bool {
	return slices.ContainsFunc(o.code, func(code addrRange) bool { return code.Contains(pc) })
}

func (o *listedObject) entry(pc target.Addr) (dwarfcfi.Entry, bool) {
	if o == nil || o.open() == nil {
		return dwarfcfi.Entry{}, false
	}
	entry, err := o.open().FrameEntry(uint64(pc))
	return entry, err == nil
}

func (o *listedObject) locate(pc target.Addr) []object.Location {
	if o == nil || o.open() == nil {
		return nil
	}
	return o.open().Locate(pc)
}
