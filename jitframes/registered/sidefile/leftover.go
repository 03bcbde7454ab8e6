package sidefile

import (
	"bytes"
	"io/fs"
	"os"

	"github.com/jitbt/jitbt/internal/target"
)

// A Leftover is a side file as it was when its process ran another program. An exec
// keeps the id and the start time, by which files are otherwise tied to a process.
type Leftover struct {
	seen fs.FileInfo
	tail []byte
}

// Leftovers notes the files of a live process that has just made an exec.
func Leftovers(id target.Identity) []Leftover {
	var leftovers []Leftover
	for _, s := range sourcesByName(id) {
		if file, info, err := s.open(); err == nil {
			leftovers = append(leftovers, Leftover{info, tailOf(file, info.Size())})
			file.Close()
		}
	}
	return leftovers
}

// staleLength returns how much of a file is left over. If the new program has written
// the same text anew and then more, that cannot be told from appending, and is lost.
func staleLength(leftovers []Leftover, file *os.File, info fs.FileInfo) int64 {
	for _, old := range leftovers {
		size := old.seen.Size()
		untouchedOrLonger := info.Size() > size || info.ModTime().Equal(old.seen.ModTime())
		if os.SameFile(info, old.seen) && untouchedOrLonger && bytes.Equal(old.tail, tailOf(file, size)) {
			return size
		}
	}
	return 0
}
