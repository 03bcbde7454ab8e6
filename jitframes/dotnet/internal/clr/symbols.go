package clr

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/jitbt/jitbt/jitframes/dotnet/internal/assembly"
)

// PDB returns the module's lines. It returns nil and no error if there is no PDB, as for the framework.
func (m *Module) PDB() (*assembly.PDB, error) { return m.symbols.get(m.findPDB) }

// findPDB looks where the runtime does: in the assembly, in what the program gave it with the assembly's bytes, and beside it.
func (m *Module) findPDB() (*assembly.PDB, error) {
	if m.err != nil || m.base == 0 {
		return nil, m.err
	}
	r := m.mem.Reader()
	wanted := assembly.ReadImage(r, m.base, m.mapped).Symbols(r)
	if r.Err() != nil || wanted.Path == "" {
		return nil, r.Err()
	}
	pdb, err := m.heldPDB(wanted)
	if pdb == nil && err == nil {
		pdb, err = m.storedPDB(wanted)
	}
	if pdb != nil && m.file.isNewer {
		return nil, fmt.Errorf("%s is not used for lines: %w", m.file.path, errNewer)
	}
	return pdb, err
}

// heldPDB returns one that is in the process.
func (m *Module) heldPDB(wanted assembly.Symbols) (pdb *assembly.PDB, err error) {
	p := m.p
	if packed := wanted.Embedded; packed.End > packed.Start {
		if p.unpacked[wanted.ID] == nil {
			data, err := m.mem.Bytes(packed.Start, int(packed.End-packed.Start))
			if err == nil {
				p.unpacked[wanted.ID], err = assembly.UnpackPDB(data, wanted.ID)
			}
			if err != nil {
				return nil, fmt.Errorf("the embedded PDB is not used: %w", err)
			}
		}
		return p.unpacked[wanted.ID], nil
	}
	r := p.mem.Reader()
	stream := r.Word(p.module.symbols.At(r, m.record))
	if stream == 0 {
		return nil, r.Err()
	}
	given := assembly.SpanOf(r.Word(p.symbols.data.At(r, stream)), r.U32(p.symbols.size.At(r, stream)))
	if err = r.Err(); err == nil {
		pdb, err = assembly.OpenPDB(p.mem, given, wanted.ID)
	}
	if err != nil {
		return nil, fmt.Errorf("the PDB that was loaded is not used: %w", err)
	}
	return pdb, nil
}

// storedPDB looks beside the assembly, and last where the compiler wrote it.
func (m *Module) storedPDB(wanted assembly.Symbols) (pdb *assembly.PDB, err error) {
	// The assembly may have been built on Windows.
	name := wanted.Path[strings.LastIndexAny(wanted.Path, `/\`)+1:]
	files := func(path string) []string {
		if !filepath.IsAbs(path) {
			return nil
		}
		return m.p.space.Process.Files(path, nil)
	}
	open := func(_ string, file openFile) (err error) {
		pdb, err = assembly.ReadPDB(file, file.Size(), wanted.ID)
		return err
	}
	beside := files(filepath.Join(filepath.Dir(m.p.pathAt(m.base)), name))
	if m.file.path != "" {
		beside = append(beside, filepath.Join(filepath.Dir(m.file.path), name))
	}
	// A later build in the compiler's folder is nothing to tell of.
	if err = m.p.useFirst(beside, open); err == nil || m.p.useFirst(files(wanted.Path), open) == nil || err == fs.ErrNotExist {
		return pdb, nil
	}
	return nil, fmt.Errorf("%s is not used: %w", name, err)
}
