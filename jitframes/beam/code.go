package beam

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/gdbjit"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// An image on gdb's list opens with its kind.
const (
	emulatorImage = 0
	moduleImage   = 1

	imageFrameLayout = 8
	imageExit        = 16

	imageBase     = 8
	imageCodeSize = 20
)

// A codeList is the generated code of one stop.
type codeList struct {
	modules decode.Index[target.Addr, *module]
	// exit is the return address of every process's first function.
	exit          target.Addr
	framePointers bool
	// loop is process_main.
	loop *place
	// err says why code may be missing.
	err error
}

// A module is one loaded version of an Erlang module, or the fragments.
type module struct {
	base, image, entry target.Addr
	// age counts the entries before it on the list.
	age int

	// places is empty until a pc needs it.
	places decode.Index[target.Addr, *place]
	parsed bool
	err    error
}

func (r *runtime) code() *codeList { return r.listed.Get(r.mem, r.readList) }

func (r *runtime) readList() *codeList {
	list, read := new(codeList), r.mem.Reader()
	descriptor := r.findDescriptor()
	if descriptor == 0 {
		list.err = errors.New("the emulator's list of generated code was not found")
		return list
	}
	var oldest *module
	for entry := range read.List(read.Word(descriptor+gdbjit.DescriptorFirst), gdbjit.EntryNext, limits.Registrations) {
		// One image that cannot be read costs no other.
		own := r.mem.Reader()
		image := own.Word(entry + gdbjit.EntryImage)
		switch own.U32(image) {
		case emulatorImage:
			if own.Err() == nil {
				list.framePointers, list.exit = own.U32(image+imageFrameLayout) != 0, own.Word(image+imageExit)
			}
		case moduleImage:
			found := &module{base: own.Word(image + imageBase), image: image, entry: entry, age: list.modules.Len()}
			if end := found.base + target.Addr(own.U32(image+imageCodeSize)); own.Err() == nil {
				list.modules.Add(found.base, end, found)
				oldest = found
			}
		}
		list.err = cmp.Or(list.err, own.Err())
	}
	if oldest != nil && read.Err() == nil {
		r.parse(oldest)
		for _, fragment := range oldest.places.Entries() {
			if fragment.Value.kind == schedulerLoop {
				list.loop = fragment.Value
			}
		}
		read.Fail(oldest.err)
	}
	if list.err = cmp.Or(list.err, read.Err()); list.err != nil {
		list.err = fmt.Errorf("the emulator's list of generated code: %w", list.err)
	}
	return list
}

// moduleAt returns the newest that holds pc, as old versions never take purged code off the list.
func (l *codeList) moduleAt(pc target.Addr) (newest *module) {
	for entry := range l.modules.All(pc) {
		if newest == nil || entry.Value.age < newest.age {
			newest = entry.Value
		}
	}
	return newest
}

func (r *runtime) parse(m *module) {
	if m.parsed {
		r.mem.NoteFault(readFault(m.err))
		return
	}
	read := r.mem.Reader()
	image := read.Bytes(m.image, int(min(read.U64(m.entry+gdbjit.EntrySize), limits.Read+1)))
	if m.parsed, m.err = true, read.Err(); m.err == nil {
		m.err = m.readPlaces(image)
	}
}

func readFault(err error) error {
	if fault, ok := errors.AsType[*target.ReadError](err); ok {
		return fault
	}
	return nil
}

// placeOf never returns nil. Unlisted code has no module.
func (r *runtime) placeOf(pc target.Addr) *place {
	return r.places.Get(r.mem, pc, func() *place {
		m := r.code().moduleAt(pc)
		if m == nil {
			return new(place)
		}
		r.parse(m)
		if found, ok := m.places.Find(pc); ok {
			return found.Value
		}
		return &place{module: m}
	})
}

// whyUnlisted explains a place of no kind.
func (r *runtime) whyUnlisted(at *place, pc target.Addr) error {
	err := r.code().err
	if at.module != nil {
		err = at.module.err
	}
	if err != nil {
		return fmt.Errorf("the code at %v is unknown: %w", pc, err)
	}
	return fmt.Errorf("%v is in no Erlang function (corrupt stack?)", pc)
}
