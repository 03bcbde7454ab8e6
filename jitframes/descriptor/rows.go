package descriptor

import (
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// rows is an array, or a linked list if it has next.
type rows struct {
	at, count, stride, next *formula
}

func (l *loader) loadRows(n *node, available inputs) *rows {
	if n == nil {
		return nil
	}
	l.checkKeys(n, rowsKeys)
	isList := n.get("next") != nil
	if isList == (n.get("count") != nil) || isList == (n.get("stride") != nil) {
		l.fail(n, `rows needs "count" and "stride" for an array, or else "next" for a list`)
	}
	return &rows{
		at:     l.integer(l.require(n, "at"), available),
		count:  l.integer(n.get("count"), available),
		stride: l.integer(n.get("stride"), available),
		next:   l.integer(n.get("next"), available|usesRow),
	}
}

// each calls visit with e set to each row in turn. It ends at the first failure, which e keeps.
func (t *rows) each(e *evaluator, visit func(row target.Addr)) {
	if t.next != nil {
		t.eachLink(e, visit)
		return
	}
	count := e.word(t.count)
	if count == 0 {
		return // the array itself may not exist yet
	}
	if count > limits.DescriptorRows {
		e.fail(t.count.errorf("count is %d, past the limit of %d rows", count, limits.DescriptorRows))
	}
	for row, stride := e.word(t.at), e.word(t.stride); count > 0 && e.err == nil; count-- {
		e.set(slotRow, row)
		visit(row)
		row += stride
	}
}

func (t *rows) eachLink(e *evaluator, visit func(row target.Addr)) {
	first, seen := e.word(t.at), map[target.Addr]bool{}
	for row := first; row != 0 && e.err == nil; {
		seen[row] = true
		e.set(slotRow, row)
		visit(row)
		switch row = e.word(t.next); {
		case row == first:
			return // a ring
		case seen[row]:
			e.fail(t.next.errorf("the list loops at %v", row))
		case len(seen) == limits.DescriptorRows && row != 0:
			e.fail(t.next.errorf("the list goes on past the limit of %d rows", limits.DescriptorRows))
		}
	}
}
