package target

// A Process is a stopped program: live, dead, or seen through gdb.
type Process interface {
	Arch() *Arch
	// ReadAt fills p or fails. The error gives only the cause; Memory adds the address.
	ReadAt(p []byte, addr Addr) error
	// Mappings lists the address space in ascending order.
	Mappings() ([]Mapping, error)
	// Files lists where this machine may keep a file that the target calls
	// path, best first. mapping is the file's lowest mapping, if it has one.
	Files(path string, mapping *Mapping) []string
}

// A Signer is a Process that may know how its return addresses are signed.
type Signer interface {
	// SignatureMask returns the bits of a code address that hold its signature, or zero if unknown.
	SignatureMask() Addr
}

// A Thread is one thread at the moment it stopped.
type Thread struct {
	ID   int
	Name string
	Regs Registers
	// Problem says why the registers are unknown, if they are.
	Problem string
}

// Progress is told how far a slow job has come. total is zero if unknown, and
// the last call for a job has done equal to total.
type Progress func(job string, done, total int64)
