package sidefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A format is one kind of side file.
type format struct {
	name, flag string
	maxSize    int64
	newTable   func() table
}

// A table is what has been read of a file.
type table interface {
	// read takes in the next part of the file, and returns how many bytes it is
	// done with. A cut last line or record is offered again, with what follows it.
	read(r io.Reader) (int64, error)
	lookup(pc target.Addr) (match, bool)
	count() int
	// writer returns the id of the process that wrote the file, or zero.
	writer() int
	// arch returns the architecture of that process, or nil.
	arch() *target.Arch
	// flaw says what was skipped, if anything was.
	flaw() string
}

// A match is what a file says of an address.
type match struct {
	call       unwind.Call
	start, end target.Addr
	// code is a copy of the first bytes at start, if the file has one.
	code []byte
}

// An origin is how a file was come by. A greater one is better evidence.
type origin int

const (
	byName       origin = iota // it has the name that the process would give it
	atMappedPath               // the process has mapped a file of that path
	mapped                     // it is the very file that the process has mapped
	named                      // by the user
)

const (
	checkSize = 64 << 10
	tailSize  = 256
)

// A source is one file, followed as it grows. It is not held open between stops.
type source struct {
	format *format
	name   string // as the user knows it
	location
	origin origin
	// dated is the file whose age has been settled, and leftover is its part that is too old.
	dated    fs.FileInfo
	leftover leftover

	table  table // nil while the file is not in use
	seen   fs.FileInfo
	stale  int64 // how much at the start is left over
	offset int64
	tail   []byte // what lies before offset, to tell a file that grew from one written anew
	err    error
	// disproved means that a name was withheld, as the code in memory is another.
	disproved bool
}

func (s *source) String() string { return s.format.name + " " + s.name }

func (s *source) check() error {
	file, _, err := s.open()
	if err != nil {
		return err
	}
	defer file.Close()
	start := s.format.newTable()
	if _, err := start.read(io.LimitReader(file, checkSize)); err != nil {
		return err
	}
	if flaw := start.flaw(); flaw != "" && start.count() == 0 {
		return errors.New(flaw)
	}
	return nil
}

// update reads what is new in the file.
func (s *source) update(p *program) {
	file, info, err := s.open()
	if err != nil {
		if s.table == nil || !errors.Is(err, fs.ErrNotExist) {
			s.table, s.err = nil, err
		}
		return
	}
	defer file.Close()
	if s.origin != named {
		err = p.checkOwner(s, info)
	}
	if s.origin == byName && err == nil {
		err = p.checkAge(s, file, info)
	}
	if err != nil {
		s.table, s.err = nil, err
		return
	}
	if errors.Is(s.err, limits.ErrNoRoom) && os.SameFile(info, s.seen) && info.Size() >= s.seen.Size() {
		return
	}
	sameFile := s.table != nil && os.SameFile(info, s.seen)
	if sameFile && info.Size() == s.seen.Size() && info.ModTime().Equal(s.seen.ModTime()) {
		return
	}
	if stale := s.leftover.lengthIn(file, info); !sameFile || stale != s.stale || !bytes.Equal(s.tail, tailOf(file, s.offset)) {
		s.table, s.stale, s.offset, s.disproved = s.format.newTable(), stale, stale, false
	}
	done, err := s.table.read(io.NewSectionReader(file, s.offset, max(info.Size()-s.offset, 0)))
	s.offset += done
	s.seen, s.tail, s.err = info, tailOf(file, s.offset), err
	if errors.Is(err, limits.ErrNoRoom) {
		s.table = nil // the stacks need the memory more
		runtime.GC()
	}
}

// checkHeader sets aside a file that says that it is not this process's.
func (s *source) checkHeader(p *program) {
	switch {
	case s.table == nil:
	case s.table.arch() != nil && s.table.arch() != p.space.Arch:
		s.err = fmt.Errorf("it is for %s, and the process is %s", s.table.arch().Name, p.space.Arch.Name)
	case s.origin == byName && s.isAnothers(p.Identity):
		s.err = refusal{fmt.Errorf("it was written by process %d", s.table.writer())}
	}
}

func tailOf(file *os.File, end int64) []byte {
	tail := make([]byte, min(end, tailSize))
	n, _ := file.ReadAt(tail, end-int64(len(tail)))
	return tail[:n]
}

func (s *source) lookup(pc target.Addr, id target.Identity, mem *target.Memory) (unwind.Call, bool) {
	// What could not be read may have replaced any of what was.
	if s.table == nil || s.err != nil {
		return unwind.Call{}, false
	}
	found, ok := s.table.lookup(pc)
	if !ok || !s.needsProof(id) {
		return found.call, ok
	}
	if fault := mem.Probe(func() { ok = found.isIn(mem) }); fault != nil {
		unchecked := unwind.Generated
		unchecked.Doubt(unwind.Function, fault)
		return unchecked, true
	}
	s.disproved = s.disproved || !ok
	return found.call, ok
}

// needsProof reports whether the file may well be about other code than the process holds.
// Code may have been freed since, and a forked child has its parent's jitdump mapped.
func (s *source) needsProof(id target.Identity) bool {
	return s.format == jitdumpFormat && (s.origin != named || s.isAnothers(id))
}

func (s *source) isAnothers(id target.Identity) bool {
	writer := s.table.writer()
	return writer != 0 && id.PID != 0 && writer != id.PID
}

// isIn reports whether the process holds the code. A JIT may patch a few bytes
// after it has written its record.
func (m match) isIn(mem *target.Memory) bool {
	actual, _ := mem.Bytes(m.start, len(m.code))
	same := 0
	for i, b := range actual {
		if b == m.code[i] {
			same++
		}
	}
	return 3*same > 2*len(m.code)
}

func (s *source) warnings() []string {
	if _, ok := errors.AsType[refusal](s.err); ok {
		return []string{fmt.Sprintf("the %v is not used: %v; to use it all the same, name it with %s", s, s.err, s.format.flag)}
	}
	if s.err != nil {
		return []string{fmt.Sprintf("the %v is not used: %v", s, s.err)}
	}
	var warnings []string
	if s.stale > 0 {
		warnings = append(warnings, fmt.Sprintf("what the %v %s is not used", s, s.leftover.when))
	}
	if s.table != nil && s.table.flaw() != "" {
		warnings = append(warnings, fmt.Sprintf("in the %v, %s", s, s.table.flaw()))
	}
	if s.disproved {
		warnings = append(warnings, fmt.Sprintf("the %v describes code that the process does not hold, so those names are not used", s))
	}
	return warnings
}
