package unwind

// An Awaited is a Runtime, or an Activation of one, that knows which suspended calls wait for what a thread is running.
type Awaited interface {
	// AsyncCallers lists them, innermost first. It is asked after the thread's calls have
	// been listed, and must be quick if there are none. Of a thread's activations, the first answer counts.
	AsyncCallers(thread Thread) []Call
}

// UnknownAwaiters stands for async callers that cannot be listed.
func UnknownAwaiters(runtime string, why error) Call {
	return Call{Runtime: runtime, Kind: "Await", Internal: true, Doubts: []Doubt{{Callers, why}}}
}

// A Thrower is a Runtime that may end the process for an exception that nothing has caught.
type Thrower interface {
	// Uncaught returns the exception for which a thread is ending the process, or nil.
	// frames are its innermost, up to WaitFrames. It must be quick for any other thread.
	Uncaught(walker *Walker, frames []Frame) *Exception
}

// An Exception is what a script has thrown. What is unknown is left empty.
type Exception struct {
	Runtime string
	// An error has a Class, and perhaps a Message, which reads <string of length N> unless object.Space.Values is set.
	Class, Message string
	// Value is the text of anything else that was thrown.
	Value string
	// Calls are those that the error has recorded, innermost first.
	Calls []Call
	// Note says what is unknown, and why.
	Note string
}
