package clr

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
)

// A Module is a loaded assembly, or one that the program has built.
type Module struct {
	p *Process
	// record is the runtime's Module, and importer its reader of the metadata.
	record, importer addr
	placement
	// mem has the image, and file is what stands in there for the pages that a core lacks.
	mem  *target.Memory
	file standIn
	// err says why nothing can be read of it.
	err error

	metadata outcome[*assembly.Metadata]
	symbols  outcome[*assembly.PDB]
}

// An outcome is worked out once.
type outcome[T any] struct {
	value T
	err   error
	done  bool
}

func (o *outcome[T]) get(compute func() (T, error)) (T, error) {
	if !o.done {
		o.value, o.err = compute()
		o.done = true
	}
	return o.value, o.err
}

// Module returns the module that has a record.
func (p *Process) Module(record addr) *Module {
	return p.modules.Get(p.mem, record, func() *Module {
		const isMapped = 1
		r, m := p.mem.Reader(), &Module{p: p, record: record, mem: p.mem}
		file := r.Word(p.module.file.At(r, record))
		if image := r.Word(p.file.image.At(r, file)); image != 0 {
			loaded := r.Word(p.file.loaded.At(r, image))
			m.placement = placement{base: r.Word(p.loaded.base.At(r, loaded)), mapped: r.U32(p.loaded.flags.At(r, loaded))&isMapped != 0}
			m.importer = r.Word(p.file.importer.At(r, file))
		}
		if m.err = r.Err(); m.err == nil && m.base != 0 {
			m.mem, m.file = p.viewOf(m.placement, m.checkFile)
		}
		return m
	})
}

// checkFile fails unless a file has the metadata that the runtime has read.
func (m *Module) checkFile(file *target.Memory, hasSameHeader bool) error {
	if hasSameHeader {
		return nil
	}
	r := file.Reader()
	metadata := assembly.ReadMetadata(r, assembly.ReadImage(r, m.base, m.mapped).Metadata(r))
	if r.Err() != nil {
		return errOtherBuild
	}
	return m.checkShape(metadata)
}

// checkShape compares metadata with what the runtime noted when it loaded the assembly.
func (m *Module) checkShape(metadata *assembly.Metadata) error {
	// The record's size differs between builds, and what follows it may be unreadable.
	const piece, longest = 128, 4096
	r, record := m.p.mem.Reader(), []byte(nil)
	_ = m.p.mem.Probe(func() {
		// A profiler or a debugger makes the runtime change to a reader of another kind.
		if r.U32(m.p.file.moduleRows.At(r, m.importer)) != 1 {
			r.Failf("the runtime has made its metadata writable, so nothing confirms the build")
		}
		for at := m.importer; len(record) < longest && r.Err() == nil; at = at&^(piece-1) + piece {
			record = append(record, r.Bytes(at, piece-int(at%piece))...)
		}
	})
	if !metadata.MatchesReader(record) {
		return cmp.Or(r.Err(), errOtherBuild)
	}
	return nil
}

func (m *Module) readMetadata() (*assembly.Metadata, error) {
	r := m.mem.Reader()
	if r.Fail(m.err); m.base == 0 {
		metadata := assembly.ReadMetadata(r, m.builtMetadata(r))
		return metadata, r.Err()
	}
	metadata := assembly.ReadMetadata(r, assembly.ReadImage(r, m.base, m.mapped).Metadata(r))
	// A file that is written over changes in the memory of a process that has mapped it.
	if r.Err() == nil && errors.Is(m.checkShape(metadata), errOtherBuild) {
		r.Failf("%s has been overwritten since it was loaded", m.p.pathAt(m.base))
	}
	return metadata, r.Err()
}

// builtMetadata returns the copy that the runtime makes for debuggers whenever it loads a type that the program has built.
func (m *Module) builtMetadata(r *target.Reader) assembly.Span {
	l := m.p.Layout
	record := r.Word(l.module.built.At(r, m.record))
	if record == 0 {
		r.Failf("the runtime keeps no copy of this module's metadata")
	}
	size := r.U32(l.built.size.At(r, record))
	if l.built.pointer.Known() {
		return assembly.SpanOf(r.Word(l.built.pointer.At(r, record)), size)
	}
	return assembly.SpanOf(l.built.data.At(r, record), size)
}

// MethodName names a row of the module's methods.
func (m *Module) MethodName(row uint32) (string, error) {
	const methodToken = 0x06000000
	r := m.mem.Reader()
	metadata, err := m.metadata.get(m.readMetadata)
	if r.Fail(err); err == nil {
		if name := metadata.MethodName(r, row); r.Err() == nil {
			return name, nil
		}
	}
	return "", fmt.Errorf("method %#08x: %w", methodToken|row, r.Err())
}
