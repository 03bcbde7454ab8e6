package spidermonkey

import "encoding/binary"

const (
	// maxHostFrame is far above the size of Interpret's frame in any build.
	maxHostFrame = 256 << 10
	// maxStackSpan bounds the distance between two activations of one thread.
	maxStackSpan = 1 << 30
	// contextHead is the part of a JSContext that holds its newest activation.
	// Where exactly depends on the options of the build.
	contextHead = 1024
	// maxOperands bounds, in bytes, a frame with its locals and operand stack.
	maxOperands = 64 << 10
)

// An activation is one run of the C++ interpreter. It is a local variable of
// Interpret, and holds a list of frames that lie in the heap.
type activation struct {
	layout                 *interpLayout
	at, context            addr
	sp, pc, current, entry addr
}

// activationIn finds the live activation in a native frame's part of the stack.
// An error means that there may be one, but it or its context cannot be read.
func (v *view) activationIn(l *interpLayout, low, high addr) (found *activation, err error) {
	shape, size := &l.activation, high-low
	if size <= shape.entry || size > maxHostFrame {
		return nil, nil
	}
	stack, unreadable := v.mem.Bytes(low, int(size))
	if unreadable != nil {
		if _, err := v.mem.Word(high - wordSize); err != nil {
			return nil, nil // the stack stops at this frame, and says why
		}
		return nil, unreadable
	}
	for offset := addr(0); offset+shape.entry+wordSize <= size; offset += wordSize {
		word := func(field addr) addr { return addr(binary.LittleEndian.Uint64(stack[offset+field:])) }
		isJIT := shape.kind != 0 && stack[offset+shape.kind] != 0
		if isJIT || !isPointer(word(shape.context)) || !isPointer(word(shape.current)) {
			continue
		}
		a := activation{l, low + offset, word(shape.context), word(shape.sp), word(shape.pc), word(shape.current), word(shape.entry)}
		previous := word(shape.previous)
		if !isPointer(a.sp) || !a.pc.Plausible() || !isPointer(a.entry) || previous != 0 && !isOlder(previous, a.at) {
			continue
		}
		// The unwritten locals of any frame may hold what is left of an old activation.
		list, why := v.liveActivations(shape, a.context, a.at)
		if list.live[a.at] {
			return new(a), nil
		}
		if why == nil && a.at > list.lostAt {
			why = list.lost
		}
		if why != nil && v.isMapped(a.context) && a.sp > a.current && a.sp-a.current < maxOperands {
			err = why
		}
	}
	return nil, err
}

func isOlder(activation, than addr) bool { return activation > than && activation-than < maxStackSpan }

// An activationList has the activations of a context that are known to be live.
type activationList struct {
	live map[addr]bool
	// lost says why the one at lostAt, and so any older one, cannot be reached.
	lost   error
	lostAt addr
}

// liveActivations returns the activations of a context whose stack is around near.
// The context also points at its newest JIT and profiled activations, but those
// are on the same list.
func (v *view) liveActivations(l *activationLayout, context, near addr) (*activationList, error) {
	known := v.live[context]
	if known == nil {
		known = new(lazy[*activationList])
		v.live[context] = known
	}
	return known.get(func() (*activationList, error) {
		r, list := v.mem.Reader(), &activationList{live: map[addr]bool{}}
		// The first word heads a list of roots, which point back at the context too.
		for field := addr(wordSize); field < contextHead && r.Err() == nil; field += wordSize {
			if head := r.Word(context + field); max(head, near)-min(head, near) < maxStackSpan {
				var found []addr
				var end addr
				lost := v.mem.Losing(func() { found, end = v.activationsFrom(l, context, head) })
				for _, at := range found {
					list.live[at] = true
				}
				if lost != nil && (list.lost == nil || end < list.lostAt) {
					list.lost, list.lostAt = lost, end
				}
			}
		}
		return list, r.Err()
	})
}

// activationsFrom follows a list of activations, and returns nil if it is none.
// end is the last place that it looked at.
func (v *view) activationsFrom(l *activationLayout, context, at addr) (list []addr, end addr) {
	r := v.mem.Reader()
	for isPointer(at) && r.Word(at+l.context) == context {
		list = append(list, at)
		previous := r.Word(at + l.previous)
		if previous == 0 {
			return list, at
		}
		if !isOlder(previous, at) {
			return nil, at
		}
		at = previous
	}
	if r.Err() != nil {
		return list, at // the older part of the stack may be missing from a core
	}
	return nil, at
}
