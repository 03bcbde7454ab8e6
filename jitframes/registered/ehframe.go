package registered

import (
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// Every record of an .eh_frame starts with its length and an id. That is zero in
// a CIE, and in an FDE the distance from the id back to its CIE.
const (
	lengthSize = 4
	idOffset   = 4
	cieVersion = 8
)

// frames are the FDEs of one registration.
type frames struct {
	decode.Index[uint64, dwarfcfi.Entry]
}

func (f *frames) covers(pc target.Addr) bool {
	_, ok := f.Find(uint64(pc))
	return ok
}

// startsWithFrames reports whether addr holds a CIE, or an FDE that leads to one.
func startsWithFrames(mem *target.Memory, addr target.Addr) bool {
	r := mem.Reader()
	if id := r.U32(addr + idOffset); id != 0 {
		addr += idOffset - target.Addr(id)
	}
	version := r.U8(addr + cieVersion)
	return r.U32(addr) != 0 && r.U32(addr+idOffset) == 0 && (version == 1 || version == 3 || version == 4) && r.Err() == nil
}

// A frameReader gathers the FDEs of one registration.
type frameReader struct {
	mem     *target.Memory
	section dwarfcfi.Section // all but the data
	frames  frames
	code    addrRange // holds all of theirs
	spent   int       // bytes, of limits.Read
}

// add reads, as libgcc does, from start up to a length of zero. If start is an
// FDE, its CIE lies before it, perhaps among FDEs that are not registered.
func (f *frameReader) add(start target.Addr) {
	if !startsWithFrames(f.mem, start) {
		return
	}
	var fdes []target.Addr
	whole := addrRange{Start: start, End: start}
	for r := f.mem.Reader(); ; {
		at := whole.End
		length, id := r.U32(at), r.U32(at+idOffset)
		grown := addrRange{Start: min(whole.Start, at+idOffset-target.Addr(id)), End: at + lengthSize + target.Addr(length)}
		// A section without a terminator runs into other data.
		if length == 0 || grown.End-grown.Start > target.Addr(limits.Read-f.spent) || !startsWithFrames(f.mem, at) {
			break
		}
		if r.U8(grown.End - 1); r.Err() != nil {
			break
		}
		if whole = grown; id != 0 {
			fdes = append(fdes, at)
		}
	}
	f.spent += int(whole.End - whole.Start)
	data, err := f.mem.Bytes(whole.Start, int(whole.End-whole.Start))
	if err != nil {
		return
	}
	section := f.section
	// A copy, since a slice would keep a whole page for each small section.
	section.Data, section.Addr = slices.Clone(data), uint64(whole.Start)
	section.ReadWord = func(addr uint64) (uint64, error) { return f.mem.Uint(target.Addr(addr), target.WordSize) }
	table := dwarfcfi.NewTable(section)
	for _, fde := range fdes {
		if entry, err := table.EntryAt(uint64(fde - whole.Start)); err == nil && entry.Start != 0 && entry.Start < entry.End {
			f.frames.Add(entry.Start, entry.End, entry)
			f.code = join(f.code, addrRange{Start: target.Addr(entry.Start), End: target.Addr(entry.End)})
		}
	}
}
