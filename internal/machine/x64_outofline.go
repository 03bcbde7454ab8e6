package machine

import "github.com/jitbt/jitbt/internal/target"

// maxOutOfLine bounds the bytes of code that OutOfLine reads.
const maxOutOfLine = 1 << 16

// OutOfLine reports whether the x86-64 code from the instruction at from does not
// fall through to pc, as when pc is in one of the slow paths that a compiler puts
// after a function. If so, rejoin is where that path jumps back to the code
// before it, or zero if it does not.
func OutOfLine(mem *target.Memory, from, pc target.Addr) (rejoin target.Addr, out bool) {
	var bodyEnd target.Addr
	for at := from; at-from < maxOutOfLine; {
		in, ok := x64{mem}.at(at)
		if !ok {
			break
		}
		next := at + target.Addr(in.size)
		switch {
		case next > pc && bodyEnd == 0:
			return 0, false
		case in.fallsThrough():
		case next > pc && in.isJump() && in.destination(at) < bodyEnd:
			return in.destination(at), true
		case next > pc && (!in.isJump() || in.destination(at) <= at):
			return 0, true
		case bodyEnd == 0:
			bodyEnd = next
		}
		at = next
	}
	return 0, true
}
