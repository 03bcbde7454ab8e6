package backtrace

// A Fault is a crash for which a signal handler was called. The handler may have ended the process with another signal.
type Fault struct {
	// Signal is zero if it was one of SIGSEGV and SIGBUS, and nothing tells which.
	Signal int
	// Address is the one that caused it, if HasAddress.
	Address    uint64
	HasAddress bool
	// Thread is the id of the thread whose [Frame] at PC is Faulted.
	Thread int
	PC     uint64
}

// Fault returns the first fault that a handler was called for, or nil.
func (r *Report) Fault() *Fault {
	stack := r.report.FaultedStack()
	if stack == nil {
		return nil
	}
	return &Fault{stack.Fault.Number, uint64(stack.Fault.Addr), stack.Fault.HasAddr, stack.ID, uint64(stack.Fault.PC)}
}

// An Exception is what a script has thrown, and nothing has caught. What is unknown is left empty.
type Exception struct {
	Thread  int
	Runtime string
	// An error has a Class, and perhaps a Message. See [Options.Values].
	Class, Message string
	// Value is the text of anything else that was thrown.
	Value string
	// Frames are those that the error has recorded, innermost first. They have no PC.
	Frames []Frame
	// Note says what is unknown, and why.
	Note string
}

// Uncaught returns the exception for which the runtime ended the process, or nil.
func (r *Report) Uncaught() *Exception {
	stack := r.report.ThrowingStack()
	if stack == nil {
		return nil
	}
	thrown := stack.Error
	found := &Exception{stack.ID, thrown.Runtime, thrown.Class, thrown.Message, thrown.Value, nil, thrown.Note}
	for i := range thrown.Calls {
		found.Frames = append(found.Frames, frameOf(r.detail.Of(&thrown.Calls[i])))
	}
	return found
}
