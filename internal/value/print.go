package value

import (
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// Limits that hold whatever the user has set.
const (
	// MaxParts is the most fields or entries of one object that are looked through.
	MaxParts = limits.Parts
	// MaxPrinted is the most parts, and the most characters of strings, in one printed value.
	MaxPrinted = limits.Printed
	maxDepth   = 1000
)

// A Printer writes a value with its parts, in the manner of gdb's print:
//
//	Order {id = 7, items = Array(2) {Item {sku = "A"}, Item {...}}, tags = Map(1) {["a"] = 1}}
type Printer struct {
	Mem *target.Memory
	// Elements limits the parts of each object, Chars the characters of each string, and
	// Depth the levels of braces that are filled. A negative one sets no limit.
	Elements, Chars, Depth int

	// inKey keeps a map that is its own key from being opened for ever.
	inKey bool
}

// A node is a value as it will be written.
type node struct {
	name, text string
	contents   Contents
	parent     *node
	depth      int
	parts      []*node
	// end is what follows the last part.
	end string
}

// Print opens objects level by level, until it has ten times Elements of parts. So one
// field that leads to the whole heap can neither crowd out the others nor fill the screen.
func (p Printer) Print(v Value) string {
	p.Elements, p.Chars, p.Depth = limit(p.Elements, MaxPrinted), limit(p.Chars, MaxPrinted), limit(p.Depth, maxDepth)
	partsLeft, charsLeft := min(10*p.Elements, MaxPrinted), MaxPrinted
	root := p.read(v, nil, &charsLeft)
	for queue := []*node{root}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if !at.contents.HasParts() {
			continue
		}
		room := min(p.Elements, partsLeft)
		if at.depth >= p.Depth || p.inKey && at.contents.Entries != nil {
			room = 0
		}
		if room == 0 && at.contents.Length > 0 {
			at.end = "..."
			continue
		}
		err := at.contents.Parts(p.Mem, 0, func(part Part) bool {
			if len(at.parts) == room {
				at.end = "..."
				return false
			}
			child := p.read(part.Value, at, &charsLeft)
			if !part.ByPosition {
				child.name = cut(part.Name, maxName) + " = "
			}
			at.parts = append(at.parts, child)
			return true
		})
		if err != nil {
			at.parts = append(at.parts, &node{text: Unavailable})
			at.end = "..."
		}
		partsLeft -= min(partsLeft, len(at.parts))
		queue = append(queue, at.parts...)
	}
	var out strings.Builder
	root.write(&out)
	return out.String()
}

const maxName = 256

func limit(wanted, most int) int {
	if wanted < 0 {
		return most
	}
	return min(wanted, most)
}

func (p *Printer) read(v Value, parent *node, charsLeft *int) *node {
	n := &node{parent: parent}
	if parent != nil {
		n.depth = parent.depth + 1
	}
	contents, err := Open(p.Mem, v)
	switch {
	case err != nil:
		n.text = Unavailable
	case contents.Text != nil:
		start, more, err := contents.text(p.Mem, min(p.Chars, max(*charsLeft, MaxChars)))
		switch {
		case err != nil && contents.Prefix != "":
			n.text = Unavailable
		case err != nil:
			n.text = Short(p.Mem, v) // which may still have its length
		case contents.IsBytes:
			n.text = contents.Prefix + QuoteBytes(start, more)
		default:
			n.text = contents.Prefix + Quote(start, more)
		}
		*charsLeft -= len(start)
	case contents.Class == "":
		n.text = Short(p.Mem, v)
	case contents.HasParts() && contents.Address != 0 && parent.isWithin(contents.Address):
		n.text = "<circular " + contents.Class + ">"
	default:
		n.text, n.contents = contents.heading(), contents
	}
	return n
}

func (c *Contents) text(mem *target.Memory, limit int) (start string, more bool, err error) {
	if fault := mem.TrackReadFaults(func() { start, more, err = c.Text(limit) }); fault != nil {
		return "", false, fault
	}
	return start, more, err
}

func (n *node) isWithin(object target.Addr) bool {
	for ; n != nil; n = n.parent {
		if n.contents.Address == object {
			return true
		}
	}
	return false
}

func (n *node) write(out *strings.Builder) {
	out.WriteString(n.name)
	out.WriteString(n.text)
	if !n.contents.HasParts() {
		return
	}
	out.WriteString(" {")
	for i, part := range n.parts {
		if i > 0 {
			out.WriteString(", ")
		}
		part.write(out)
	}
	out.WriteString(n.end + "}")
}
