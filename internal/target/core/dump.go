package core

import (
	"os"
	"time"

	"github.com/jitbt/jitbt/internal/target"
)

// Dump is for target.DumpOf.
func (p *Process) Dump() target.Dump { return p }

// Written implements target.Dump.
func (p *Process) Written() time.Time { return p.written }

// modified returns the time of the source's file, or the present for a stream.
func (s *source) modified() time.Time {
	if file, ok := s.ReaderAt.(*os.File); ok {
		if info, err := file.Stat(); err == nil {
			return info.ModTime()
		}
	}
	return time.Now()
}
