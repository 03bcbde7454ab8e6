package heap

// A Phase says how far a generator has come.
type Phase int

const (
	Created Phase = iota
	Suspended
	Running
	Finished
)

// A Generator is a generator, a coroutine or an asynchronous generator.
type Generator struct {
	Phase Phase
	// Frame is set while it is Created or Suspended, and Awaits while it is in an await or a yield from.
	Frame, Awaits addr
}

// Unwrap returns the generator that an awaitable is, or stands for. It returns zero for any other.
func (r Reader) Unwrap(awaitable addr) addr {
	// anext() with a default wraps the result of asend().
	const maxWrappers = 4
	for range maxWrappers {
		switch r.typeOf(awaitable).builtin() {
		case "coroutine", "generator", "async_generator":
			return awaitable
		case "coroutine_wrapper", "async_generator_asend", "async_generator_athrow", "anext_awaitable":
			awaitable = r.Field(awaitable, r.layout.Containers.HeaderSize)
		default:
			return 0
		}
	}
	return 0
}

// FrameOf returns the frame of what Unwrap has returned, in any phase.
func (r Reader) FrameOf(object addr) addr {
	l := &r.layout.Containers.Generator
	if l.FramePointer.Known() {
		return r.Field(object, l.FramePointer)
	}
	return l.Frame.At(r.Reader, object)
}

// coroutineFlags mark the code of an async def, or of a generator that may be awaited.
const coroutineFlags = 0x80 | 0x100 | 0x200

// noteCoroutine marks code that is, or cannot be seen not to be, a coroutine's.
func (h *Heap) noteCoroutine(code *Code) {
	r := h.Reader()
	h.Space.Mem.Probe(func() { code.isCoroutine = r.Int(code.at, h.Layout.Code.Flags)&coroutineFlags != 0 || r.Err() != nil })
	if code.isCoroutine {
		h.metCoroutine = h.Space.Mem.Generation() + 1
	}
}

// HasMetCoroutine reports whether any code that has been read at this stop is a coroutine's.
func (h *Heap) HasMetCoroutine() bool { return h.metCoroutine == h.Space.Mem.Generation()+1 }

// RunsCoroutine reports whether a frame does.
func (h *Heap) RunsCoroutine(frame addr) bool {
	return h.Code(Untag(h.Reader().Field(frame, h.Layout.Frame.Code))).isCoroutine
}

// Generator reads what Unwrap has returned.
func (r Reader) Generator(object addr) Generator {
	l := &r.layout.Containers
	frame, state := r.FrameOf(object), 0
	if !l.Generator.FramePointer.Known() {
		state = int(int8(r.Byte(object, l.Generator.State)))
	} else if frame != 0 {
		state = int(int8(r.Byte(frame, l.Stack.State)))
	}
	created, running := l.FrameState.Created.Get(r.Reader), l.FrameState.Running.Get(r.Reader)
	if state < created {
		r.Failf("the generator at %v is damaged", object)
	}
	switch {
	case frame == 0 || state > running:
		return Generator{Phase: Finished}
	case state == running:
		return Generator{Phase: Running}
	}
	// Cython has types of the same names.
	code := r.heap.Code(Untag(r.Field(frame, r.layout.Frame.Code)))
	if r.Fail(code.Err); state == created {
		return Generator{Phase: Created, Frame: frame}
	}
	found := Generator{Phase: Suspended, Frame: frame}
	if r.delegates(object, frame, code, state) {
		found.Awaits = Untag(r.Word(r.endOfStack(frame) - addr(l.Stack.Awaited.Get(r.Reader))*wordSize))
	}
	return found
}

// delegates tells an await or a yield from, in a suspended frame, from a plain yield.
func (r Reader) delegates(object, frame addr, code *Code, state int) bool {
	const yieldFrom, resumeAfterYieldFrom = 72, 2
	l := r.layout
	if first, known := l.Containers.FrameState.Delegating.Lookup(); known {
		return state >= first
	} else if r.typeOf(object).name == "coroutine" {
		return true
	}
	// The next instruction tells: 3.10 runs its YIELD_FROM again, and later ones have a RESUME that says after what.
	next := addr(r.Instruction(frame, code)+1) * instructionSize
	if bytecode := l.Containers.Stack.Bytecode; bytecode.Known() {
		return r.Byte(r.Field(code.at, bytecode)+next, l.Value.Bytes) == yieldFrom
	}
	return r.Byte(code.at+next+1, l.Code.Bytecode) >= resumeAfterYieldFrom
}

func (r Reader) endOfStack(frame addr) addr {
	l := &r.layout.Containers.Stack
	if l.Pointer.Known() {
		return r.Field(frame, l.Pointer)
	}
	base := r.layout.Frame.Locals.At(r.Reader, frame)
	if l.Base.Known() {
		base = r.Field(frame, l.Base)
	}
	return base + addr(r.Int(frame, l.Depth))*wordSize
}
