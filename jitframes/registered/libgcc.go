package registered

import (
	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// libgcc's record of one registration, its "struct object".
const (
	recordTextBase = 8
	recordDataBase = 16
	recordSource   = 24
	recordFlags    = 32
	recordNext     = 40 // only in the lists

	// flagSorted means that the source has moved to the first word of a vector.
	flagSorted = 1 << 0
	// flagFromArray means that the source is a null-terminated array of sections.
	flagFromArray = 1 << 1
)

// A node of libgcc's B-trees.
const (
	nodeCount   = 8
	nodeKind    = 12
	nodeEntries = 16

	maxTreeDepth = 16
)

// nodeShapes is by a node's kind. The last word of each entry is a link.
var nodeShapes = [...]struct {
	maxEntries uint32
	entrySize  target.Addr
}{
	{15, 16}, // inner: separator, child
	{10, 24}, // leaf: base, size, record
}

// libgcc reads what was given to __register_frame and its relatives.
type libgcc struct {
	space     *object.Space
	variables moduleSearch[target.Addr]
	records   catalog[*frames]
}

func newLibgcc(space *object.Space) *libgcc {
	l := &libgcc{space: space}
	l.variables.search = l.findVariables
	l.records = catalog[*frames]{mem: space.Mem, list: l.list, read: l.read}
	return l
}

func (l *libgcc) entry(pc target.Addr) (dwarfcfi.Entry, bool) {
	registration, ok := l.records.find(pc)
	if !ok {
		return dwarfcfi.Entry{}, false
	}
	found, _ := registration.Find(uint64(pc))
	return found.Value, true
}

func (l *libgcc) list() nextRecord { return l.listFrom(l.variables.in(l.space)) }

// listFrom tries each of libgcc's variables as the root of a tree and as the head
// of a list, so it needs neither their names nor libgcc's version.
func (l *libgcc) listFrom(variables []target.Addr) nextRecord {
	var roots []target.Addr
	for _, variable := range variables {
		root, err := l.space.Mem.Word(variable)
		if err == nil && root != 0 && l.isRoot(root) {
			roots = append(roots, root)
		}
	}
	// A record in a tree leaves its link to the next unset.
	inTree := map[target.Addr]bool{}
	return explore(roots, func(addr target.Addr) (bool, []target.Addr) {
		if links := l.nodeLinks(addr); links != nil {
			for _, link := range links {
				inTree[link] = true
			}
			return false, links
		}
		if inTree[addr] {
			return true, nil
		}
		next, err := l.space.Mem.Word(addr + recordNext)
		return err == nil, []target.Addr{next}
	})
}

// nodeLinks returns a node's children or records, or nil if addr holds no node in use.
func (l *libgcc) nodeLinks(addr target.Addr) (links []target.Addr) {
	r := l.space.Mem.Reader()
	count, kind := r.U32(addr+nodeCount), r.U32(addr+nodeKind)
	if int(kind) >= len(nodeShapes) || count > nodeShapes[kind].maxEntries {
		return nil
	}
	for i := range target.Addr(count) {
		links = append(links, r.Word(addr+nodeEntries+(i+1)*nodeShapes[kind].entrySize-target.WordSize))
	}
	if r.Err() != nil {
		return nil
	}
	return links
}

// isRoot reports whether addr leads to call frame information as a list or a tree would.
func (l *libgcc) isRoot(addr target.Addr) bool {
	for range maxTreeDepth {
		links := l.nodeLinks(addr)
		if links == nil {
			break
		}
		addr = links[0]
	}
	sections := l.sections(addr)
	return len(sections) > 0 && startsWithFrames(l.space.Mem, sections[0])
}

// sections returns the addresses that were registered with a record.
func (l *libgcc) sections(record target.Addr) (sections []target.Addr) {
	r := l.space.Mem.Reader()
	source, flags := r.Word(record+recordSource), r.U32(record+recordFlags)
	if flags&flagSorted != 0 {
		source = r.Word(source)
	}
	if r.Err() == nil && flags&flagFromArray == 0 {
		return []target.Addr{source}
	}
	for ; r.Word(source) != 0 && len(sections) < limits.Registrations; source += target.WordSize {
		sections = append(sections, r.Word(source))
	}
	return sections
}

func (l *libgcc) read(record target.Addr) (*frames, addrRange) {
	r := l.space.Mem.Reader()
	reader := frameReader{mem: l.space.Mem, section: dwarfcfi.Section{
		Format: dwarfcfi.EHFrame, Machine: l.space.Arch.Machine,
		TextBase: r.U64(record + recordTextBase), DataBase: r.U64(record + recordDataBase),
	}}
	for _, start := range l.sections(record) {
		if !l.isModuleTable(start) {
			reader.add(start)
		}
	}
	return &reader.frames, reader.code
}

// isModuleTable recognises the large table that a static program registers for itself.
func (l *libgcc) isModuleTable(addr target.Addr) bool {
	module := l.space.Module(addr)
	if module == nil {
		return false
	}
	data, start := module.Section(".eh_frame")
	return addr-start < target.Addr(len(data))
}
