package bytecode

// KindAt returns what a slot holds before the instruction at an offset has run, or None if that depends
// on the path. initial is what it holds on entry. If inProgress is set, the instruction may also have run.
func (c *Code) KindAt(offset, slot int, initial Kind, inProgress bool) Kind {
	at := c.index(offset)
	if at < 0 {
		return None
	}
	kind := c.lastStored(at, slot, initial, inProgress)
	if initial.Slots() == 2 {
		initial = secondHalf
	} else {
		initial = None
	}
	if kind == secondHalf || kind.Slots() == 2 && c.lastStored(at, slot+1, initial, inProgress) != secondHalf {
		return None
	}
	return kind
}

// Changes reports whether any instruction stores in a slot.
func (c *Code) Changes(slot int) bool { return c.stored[slot] }

// stores returns what an instruction puts in a slot, or None.
func (i *instruction) stores(slot int) Kind {
	switch {
	case i.access != stores:
	case i.slot == slot:
		return i.kind
	case i.slot+1 == slot && i.kind.Slots() == 2:
		return secondHalf
	}
	return None
}

// lastStored goes back along every path to the last store in a slot, and returns the kind on which they agree.
func (c *Code) lastStored(at int32, slot int, initial Kind, inProgress bool) Kind {
	if !c.stored[slot] {
		return initial
	}
	found, agree := None, true
	meet := func(kind Kind) {
		found, agree = kind, agree && kind != None && (found == None || found == kind)
	}
	if kind := c.instructions[at].stores(slot); inProgress && kind != None {
		meet(kind)
	}
	c.search(at, func(index int32, visit func(int32)) bool {
		if index == 0 {
			meet(initial)
		}
		for _, previous := range c.instructions[index].previous {
			if kind := c.instructions[previous].stores(slot); kind != None {
				meet(kind)
			} else {
				visit(previous)
			}
		}
		// An instruction that throws has stored nothing.
		for _, thrower := range c.instructions[index].throwers {
			visit(thrower)
		}
		return agree
	})
	if !agree {
		return None
	}
	return found
}

// IsLive reports whether what a slot holds at an offset may yet be loaded.
func (c *Code) IsLive(offset, slot int) (live bool) {
	if at := c.index(offset); at >= 0 {
		c.search(at, func(index int32, visit func(int32)) bool {
			one := &c.instructions[index]
			live = one.access == loads && one.slot == slot
			for _, handler := range one.handlers {
				visit(handler)
			}
			if one.stores(slot) == None {
				for _, next := range one.next {
					visit(next)
				}
			}
			return !live
		})
	}
	return live
}

// search gives step the first instruction, and once each that step asks to visit, until it returns false.
func (c *Code) search(first int32, step func(index int32, visit func(int32)) bool) {
	seen := make([]bool, len(c.instructions))
	var pending []int32
	visit := func(index int32) {
		if !seen[index] {
			seen[index], pending = true, append(pending, index)
		}
	}
	for visit(first); len(pending) > 0; {
		index := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !step(index, visit) {
			return
		}
	}
}
