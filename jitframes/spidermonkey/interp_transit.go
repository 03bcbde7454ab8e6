package spidermonkey

// hasLeft reports whether an activation's innermost frame is no longer a call of
// the interpreter's, though it is still on the list.
func (v *view) hasLeft(a *activation, f interpFrame, inGap bool) bool {
	l, r := &a.layout.frame, v.mem.Reader()
	if r.U32(a.current+l.flags)&l.inJITFlag != 0 {
		// It moves into the JIT in the middle of a loop, and is marked before its
		// machine frame is built and until after that is popped. In a gap that frame is not seen.
		return inGap || v.scriptFrames.justUnder(a.at)
	}
	if a.current == a.entry {
		// This also rejects the frame that a new activation inherits from an old
		// one in its place, until its own registers are written.
		return f.returned
	}
	// A return restores the caller's pc some instructions before its frame.
	b, err := v.bodyOf(f.callee.script)
	return a.pc == r.Word(a.current+l.previousPC) && err == nil && !b.holds(a.pc)
}

// entryReach bounds the stack between an activation and the header of the frame
// that left it for the JIT. Most of it is for 20,000 arguments.
const entryReach = 256 << 10

// scriptFrames remembers where walks have met machine frames of scripts: the
// lowest header in each stretch of entryReach bytes.
type scriptFrames map[addr]addr

func (s scriptFrames) note(f frame) {
	if f.code == nil || f.label != "" && !f.borrowed {
		return
	}
	if lowest, ok := s[f.header/entryReach]; !ok || f.header < lowest {
		s[f.header/entryReach] = f.header
	}
}

func (s scriptFrames) justUnder(at addr) bool {
	lowest, ok := s[at/entryReach]
	return ok && lowest < at || s[at/entryReach-1] != 0
}
