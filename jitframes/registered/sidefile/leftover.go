package sidefile

import (
	"bytes"
	"io/fs"
	"os"
	"time"

	"github.com/jitbt/jitbt/internal/target"
)

// A leftover is the start of a file, which another program wrote. The zero value is none.
type leftover struct {
	seen fs.FileInfo
	size int64
	tail []byte
	// when completes "what the file ...".
	when string
}

func newLeftover(file *os.File, info fs.FileInfo, size int64, when string) leftover {
	return leftover{info, size, tailOf(file, size), when}
}

// lengthIn returns how much of a file is still left over. If the new program has written
// the same text anew and then more, that cannot be told from appending, and is left out.
func (l leftover) lengthIn(file *os.File, info fs.FileInfo) int64 {
	if !os.SameFile(info, l.seen) {
		return 0
	}
	untouchedOrLonger := info.Size() > l.seen.Size() || info.ModTime().Equal(l.seen.ModTime())
	if untouchedOrLonger && bytes.Equal(l.tail, tailOf(file, l.size)) {
		return l.size
	}
	return 0
}

// An Exec has a process's side files as they were when it began to run another program.
type Exec struct {
	process target.Identity
	at      time.Time
	// loader is where the dynamic loader was put, which another exec chooses anew.
	loader    target.Addr
	leftovers []leftover
}

// NoteExec notes the files of a live process that has just made an exec.
func NoteExec(id target.Identity) Exec {
	exec := Exec{process: id, at: time.Now(), loader: id.Dir.Auxv(auxLoaderBase)}
	for _, s := range sourcesByName(id) {
		if file, info, err := s.open(); err == nil {
			exec.leftovers = append(exec.leftovers, newLeftover(file, info, info.Size(), "held before an exec"))
			file.Close()
		}
	}
	return exec
}
