package ghc

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// maxThreadLocals bounds the search below the thread pointer.
const maxThreadLocals = 16 << 10

// FindRegisters finds BaseReg under C code that has not saved it.
func (r *runtime) FindRegisters(frame *unwind.Frame) {
	if frame.Interrupted || frame.Regs.Known().Has(r.regBase) || r.info.Unsupported != "" {
		return
	}
	if base, ok := r.baseOfTask(frame); ok {
		frame.Regs.Set(r.regBase, base)
	}
}

// baseOfTask finds BaseReg without its register. The runtime keeps the OS thread's Task in
// a variable, which is thread-local if there are threads, and a Task names its
// Capability just before its newest InCall.
func (r *runtime) baseOfTask(frame *unwind.Frame) (base target.Addr, found bool) {
	self, _ := frame.Regs.Get(r.space.Arch.TLS)
	from, to := r.variables()
	if r.threaded {
		from, to = self-min(self, maxThreadLocals), self
	}
	// What is found is checked, so a word that cannot be read is no reason for doubt.
	_ = r.space.Mem.Probe(func() {
		for task := range r.pointersIn(from, to) {
			read := r.space.Mem.Reader()
			if r.threaded && read.Word(task+taskThread) != self {
				continue
			}
			at := r.inCallField(read, task)
			if capability := read.Word(at - word); at > task && r.isCapability(capability) {
				base, found = capability+baseRegInCapability, true
				return
			}
		}
	})
	return base, found
}
