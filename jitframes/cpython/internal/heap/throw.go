package heap

// PassesThrow reports whether a frame of 3.10 is a generator through which an exception is being thrown
// into the one that it waits for. Such a frame is on the thread's list, but no evaluation loop runs it.
func (r Reader) PassesThrow(frame addr) bool {
	const executing, yieldFrom = 0, 72
	l := r.layout
	// A loop sets the depth to -1, except while it calls a trace function.
	if r.Int(frame, l.Frame.StackDepth) <= 0 || r.Byte(frame, l.Frame.State) != executing {
		return false
	}
	instructions := r.Field(r.Field(frame, l.Frame.Code), l.Code.Instructions)
	next := addr(r.Int(frame, l.Frame.Index)+1) * instructionSize
	return r.Byte(instructions+next, l.Value.Bytes) == yieldFrom
}
