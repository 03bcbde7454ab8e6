package sampler

import (
	"encoding/gob"
	"errors"
	"os"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

// A Snapshot is a stop that stays the same, and can be saved. It is a target.Process with the
// pages that have been read through it. The program's files must stay where they were.
type Snapshot struct {
	ThreadID int
	Maps     []target.Mapping
	Regs     map[target.Reg]target.Addr
	Flags    target.Flags
	// Pages has an empty one for each that cannot be read.
	Pages map[target.Addr][]byte

	source target.Process // nil in a replay
}

// NewSnapshot begins a snapshot of a stopped thread. It takes each page from process when that is first read.
func NewSnapshot(process target.Process, thread target.Thread) (s *Snapshot, err error) {
	s = &Snapshot{ThreadID: thread.ID, Flags: thread.Regs.Flags, Regs: map[target.Reg]target.Addr{}, Pages: map[target.Addr][]byte{}, source: process}
	for reg := range thread.Regs.Known().All() {
		s.Regs[reg], _ = thread.Regs.Get(reg)
	}
	s.Maps, err = process.Mappings()
	return s, err
}

// Thread returns the thread that was stopped.
func (s *Snapshot) Thread() (thread target.Thread) {
	thread.ID, thread.Regs.Flags = s.ThreadID, s.Flags
	for reg, value := range s.Regs {
		thread.Regs.Set(reg, value)
	}
	return thread
}

func (s *Snapshot) Arch() *target.Arch                            { return target.AMD64 }
func (s *Snapshot) Mappings() ([]target.Mapping, error)           { return s.Maps, nil }
func (s *Snapshot) Files(path string, _ *target.Mapping) []string { return []string{path} }

var (
	errUnmapped = errors.New("not mapped")
	errNotSaved = errors.New("not in the snapshot")
)

func (s *Snapshot) ReadAt(data []byte, addr target.Addr) error {
	for len(data) > 0 {
		base := addr - addr%target.PageSize
		page, seen := s.Pages[base]
		if !seen {
			if s.source == nil {
				return errNotSaved
			}
			if page = make([]byte, target.PageSize); s.source.ReadAt(page, base) != nil {
				page = nil
			}
			s.Pages[base] = page
		}
		if len(page) == 0 {
			return errUnmapped
		}
		n := copy(data, page[addr-base:])
		data, addr = data[n:], addr+target.Addr(n)
	}
	return nil
}

// WriteFile saves a value that holds a Snapshot.
func WriteFile(path string, value any) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(value), file.Close())
}

// ReadFile loads what WriteFile saved.
func ReadFile(path string, value any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return gob.NewDecoder(file).Decode(value)
}

// A recorder is the process that the sampler's engine reads. While it has a snapshot, it reads through that.
type recorder struct {
	*live.Process
	snapshot *Snapshot
}

func (r *recorder) current() target.Process {
	if r.snapshot != nil {
		return r.snapshot
	}
	return r.Process
}

func (r *recorder) ReadAt(data []byte, addr target.Addr) error { return r.current().ReadAt(data, addr) }
func (r *recorder) Mappings() ([]target.Mapping, error)        { return r.current().Mappings() }
