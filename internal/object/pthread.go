package object

import "github.com/jitbt/jitbt/internal/target"

// x64ThreadID is where every glibc has kept a thread's id. Those before 2.34 export no description of it.
const x64ThreadID = 720

// Pthreads finds its way between a thread's pointer and glibc's record of it, whose address is its pthread_t.
// Each method returns zero for what is unknown.
type Pthreads struct {
	space *Space
	// version is that of the modules, plus one.
	version int
	// below is how far the record starts below the pointer, and id is zero unless the C library is glibc.
	below, id target.Addr
	// argument is zero before glibc 2.34.
	argument target.Addr
}

// Pthreads describes the threads of the process's C library.
func (s *Space) Pthreads() Pthreads {
	if s.pthreads.version == s.version+1 {
		return s.pthreads
	}
	p, r := Pthreads{space: s, version: s.version + 1}, s.libcReader(0)
	fault := s.Mem.Probe(func() {
		if r.headerSize > 0 {
			p.below = target.Addr(r.U32(r.glibcSymbol("_thread_db_sizeof_pthread")))
		}
		p.id, p.argument = r.glibcField("pthread_tid"), r.glibcField("pthread_start_routine")+target.WordSize
	})
	if r.Err() != nil {
		p.below, p.id, p.argument = 0, 0, 0
		if _, glibc := s.Lookup("gnu_get_libc_version"); glibc != nil && s.Arch == target.AMD64 {
			p.id = x64ThreadID
		}
	}
	if fault == nil {
		s.pthreads = p
	}
	return p
}

func (p Pthreads) knowsRecords() bool { return p.below != 0 || p.space.Arch == target.AMD64 }

// Self returns what pthread_self gives the thread that has a pointer.
func (p Pthreads) Self(pointer target.Addr) target.Addr {
	if pointer == 0 || !p.knowsRecords() {
		return 0
	}
	return pointer - p.below
}

// Pointer undoes Self.
func (p Pthreads) Pointer(self target.Addr) target.Addr {
	if self == 0 || !p.knowsRecords() {
		return 0
	}
	return self + p.below
}

// OwnID returns what gettid gives the thread that has a pointer.
func (p Pthreads) OwnID(pointer target.Addr) int {
	self, r := p.Self(pointer), p.space.Mem.Reader()
	// A thread that glibc has not made, as Go's, may point at anything.
	if self == 0 || p.id == 0 || p.below == 0 && !isX64Record(r, self) {
		return 0
	}
	return int(max(r.I32(self+p.id), 0))
}

// Argument returns what pthread_create was given for the start routine of the thread that has a pointer.
func (p Pthreads) Argument(pointer target.Addr) target.Addr {
	if p.argument == 0 || p.OwnID(pointer) == 0 {
		return 0
	}
	return p.space.Mem.Reader().Word(p.Self(pointer) + p.argument)
}

// Joined returns the thread whose end is announced at a futex.
func (p Pthreads) Joined(futex target.Addr) (self target.Addr) {
	const reach, alignment = 4096, 64
	if p.space.Arch != target.AMD64 {
		if p.id == 0 || (futex-p.id)%target.StackAlignment != 0 {
			return 0
		}
		return futex - p.id
	}
	// The futex was long the thread's id, but need not be.
	r := p.space.Mem.Reader()
	for self = futex &^ (alignment - 1); futex-self < reach && r.Err() == nil; self -= alignment {
		if isX64Record(r, self) {
			return self
		}
	}
	return 0
}

// isX64Record looks for the two words in which a record has its own address.
func isX64Record(r *target.Reader, at target.Addr) bool {
	return r.Word(at) == at && r.Word(at+2*target.WordSize) == at && r.Err() == nil
}
