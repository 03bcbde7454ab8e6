package descriptor

import (
	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

// A code is one [code]: the addresses that a descriptor speaks for.
type code struct {
	anonymous bool
	symbol    string
	symbolAt  place
	low, high *formula
	rows      *rows

	when, start *formula
	// gives is what a frame's expressions gain from lying in this code.
	gives inputs
	display
}

func (l *loader) loadCode(n *node) *code {
	l.checkKeys(n, codeKeys)
	c := l.loadRanges(n, l.loadRows(n.get("rows"), 0))
	c.anonymous = l.flag(n.get("anonymous"))
	if hasRanges := c.gives&usesEnd != 0; c.anonymous == hasRanges {
		l.fail(n, `code needs exactly one of anonymous = true, "symbol" and "range"`)
	}
	if c.rows != nil {
		l.require(n, "range")
	}
	c.when = l.integer(n.get("when"), usesPC|c.gives)
	if c.start = l.integer(n.get("start"), usesPC|c.gives); c.start != nil {
		c.gives |= usesStart
	}
	c.display = l.loadDisplay(n, anyFrame|usesCFA|c.gives)
	return c
}

// loadRanges loads the keys "symbol" and "range".
func (l *loader) loadRanges(n *node, table *rows) *code {
	c := &code{rows: table}
	if table != nil {
		c.gives = usesRow
	}
	symbol, bounds := n.get("symbol"), n.get("range")
	switch {
	case symbol != nil && bounds != nil:
		l.fail(n, `%s takes "symbol" or "range", not both`, n.key)
	case symbol != nil:
		c.symbol, c.symbolAt = l.plain(symbol), l.place(symbol)
		l.mention(c.symbol, symbol)
	case bounds == nil:
		return c
	case len(l.items(bounds)) != 2:
		l.fail(bounds, "range must be [START, END]")
	default:
		c.low, c.high = l.integer(bounds.children[0], c.gives), l.integer(bounds.children[1], c.gives)
	}
	c.gives |= usesStart | usesEnd
	return c
}

// A span is one range of code, with the row that gave it.
type span = decode.Entry[target.Addr, target.Addr]

type index = decode.Index[target.Addr, target.Addr]

// readSpans lists a code's ranges as far as they can be read.
func (c *code) readSpans(e *evaluator) *index {
	spans := new(index)
	e.reset()
	add := func(row target.Addr) {
		if start, end := e.word(c.low), e.word(c.high); start < end && e.err == nil {
			spans.Add(start, end, row)
		}
	}
	switch {
	case c.rows != nil:
		c.rows.each(e, add)
	case c.low != nil:
		add(0)
	default:
		symbol, err := e.symbols.lookup(c.symbol)
		if err == nil && symbol.Size == 0 {
			err = c.symbolAt.errorf(`the symbol %q has no size; give a "range"`, c.symbol)
		}
		e.fail(err)
		spans.Add(symbol.Addr, symbol.Addr+target.Addr(symbol.Size), 0)
	}
	return spans
}

// A site is where a pc lies in the described code.
type site struct {
	code *code
	span
}

// locate finds the first code that holds pc.
func (r *runtime) locate(pc target.Addr) (site, bool) {
	for _, c := range r.codes {
		at, ok := site{code: c}, false
		if c.anonymous {
			ok = r.space.IsGenerated(pc)
		} else {
			at.span, ok = r.index(c).Find(pc)
		}
		if ok && r.settle(&at, pc) {
			return at, true
		}
	}
	return site{}, false
}

// settle applies the code's own "when" and "start". Where they fail, the code
// is not claimed.
func (r *runtime) settle(at *site, pc target.Addr) bool {
	c, e := at.code, r.evaluator
	if c.when == nil && c.start == nil {
		return true
	}
	e.reset()
	e.enterSite(*at, pc)
	holds := e.holds(c.when)
	if holds && c.start != nil {
		at.Start = e.word(c.start)
	}
	if e.err != nil {
		r.report(c, e.err)
	}
	return holds && e.err == nil
}

func (r *runtime) index(c *code) *index {
	return r.indexes.Get(r.space.Mem, indexKey{c, r.space.Version()}, func() *index {
		spans := c.readSpans(r.evaluator)
		r.report(c, r.evaluator.err)
		return spans
	})
}

// An indexKey has the version of the modules, since a new one may bring a symbol.
type indexKey struct {
	code    *code
	version int
}
