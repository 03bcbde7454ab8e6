package target

// A RingCheck finds a ring in a list by Brent's method. Unlike List it needs no
// memory for a million nodes, but it may let some come twice before it tells.
type RingCheck struct {
	mark  Addr
	steps int
}

// Overruns reports whether the list has come round at this node, or has over limit nodes.
func (c *RingCheck) Overruns(node Addr, limit int) bool {
	if c.steps++; node == c.mark || c.steps > limit {
		return true
	}
	if c.steps&(c.steps-1) == 0 {
		c.mark = node
	}
	return false
}
