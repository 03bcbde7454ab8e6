package main

// changesStack reports whether a runtime's rule leads into or out of a frame at which
// gdb has stopped, and our own walk has found nothing wrong there.
func (s *session) changesStack(at place) bool {
	byRule := func(level int) bool {
		frame := s.stack.claimed[level]
		return frame != nil && frame.Runtime != nil
	}
	if !byRule(at.Level) && !byRule(at.Level-1) {
		return false
	}
	walk := s.walkTo(at, nil)
	return walk != nil && walk.Err() == nil
}
