package descriptor

import (
	"maps"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/descriptor/expr"
)

// A register's slot is its target.Reg. Then come these, the lets, and the carried words.
const (
	slotInterrupted = target.MaxRegs + iota
	slotRow
	slotStart
	slotOffset
	slotEnd
	slotCFA
	firstLet
)

// inputs is a set of the things that an expression depends on. Each key allows
// only those that exist when it is evaluated.
type inputs uint8

const (
	usesPC inputs = 1 << iota
	usesFrame
	usesThread
	usesRow
	usesStart
	usesEnd
	usesCFA

	// anyFrame is what every described frame has.
	anyFrame = usesPC | usesFrame | usesThread
	anything = ^inputs(0)
)

// A variable is a name whose value differs from frame to frame.
type variable struct {
	name   string
	inputs inputs
	let    *formula
}

var identifier = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// defineNames fills the scope with the built-in names and the descriptor's own.
func (l *loader) defineNames(root *node) {
	l.defined = map[string]bool{}
	l.scope = expr.Scope{
		Variables: map[string]int{}, Constants: map[string]int64{},
		IntTables: map[string]map[int64]int64{}, TextTables: map[string]map[int64]string{},
	}
	lets, carried := l.words(root.get("let")), l.words(root.get("carry"))
	l.firstCarried = firstLet + len(lets)
	l.variables = make([]variable, l.firstCarried+len(carried))

	arch := l.arch
	for reg, name := range arch.Names {
		l.addVariable(reg, variable{name: name, inputs: usesFrame})
	}
	for name, reg := range arch.Aliases {
		l.addVariable(int(reg), variable{name: name, inputs: usesFrame})
	}
	for slot, builtIn := range map[int]variable{
		int(arch.PC):    {name: "pc", inputs: usesPC},
		int(arch.SP):    {name: "sp", inputs: usesFrame},
		int(arch.FP):    {name: "fp", inputs: usesFrame},
		slotInterrupted: {name: "interrupted", inputs: usesFrame},
		slotRow:         {name: "row", inputs: usesRow},
		slotStart:       {name: "start", inputs: usesStart},
		slotOffset:      {name: "offset", inputs: usesStart},
		slotEnd:         {name: "end", inputs: usesEnd},
		slotCFA:         {name: "cfa", inputs: usesCFA},
	} {
		l.addVariable(slot, builtIn)
	}

	l.defineConstants(l.entries(root.get("const")))
	for i, n := range carried {
		l.addVariable(l.firstCarried+i, variable{name: l.newName(n), inputs: usesFrame})
	}
	for i, n := range lets {
		if let := l.integer(n, anything); let != nil {
			l.addVariable(firstLet+i, variable{l.newName(n), let.inputs, let})
		}
	}
}

func (l *loader) words(table *node) []*node {
	words := l.entries(table)
	if len(words) > limits.DescriptorWords {
		l.fail(table, "%s has more than the limit of %d names", table.key, limits.DescriptorWords)
		return nil
	}
	return words
}

func (l *loader) addVariable(slot int, v variable) {
	l.variables[slot], l.scope.Variables[v.name], l.defined[v.name] = v, slot, true
}

// newName checks that the key of n can name something new.
func (l *loader) newName(n *node) string {
	if !identifier().MatchString(n.key) {
		l.fail(n, "%q cannot be a name; use letters, digits and _", n.key)
	} else if l.defined[n.key] {
		l.fail(n, "the name %q is already taken", n.key)
	}
	l.defined[n.key] = true
	return n.key
}

func (l *loader) defineConstants(constants []*node) {
	var tables []*node
	for _, n := range constants {
		if n.kind == unstable.Array || n.kind == unstable.InlineTable {
			tables = append(tables, n)
		} else if l.is(n, unstable.Integer, "a whole number or a table; an expression belongs in [let]") {
			l.scope.Constants[l.newName(n)] = l.number(n)
		}
	}
	for _, n := range tables {
		if name := l.newName(n); len(n.children) > 0 && n.children[0].kind == unstable.String {
			l.scope.TextTables[name] = loadTable(l, n, l.plain)
		} else {
			l.scope.IntTables[name] = loadTable(l, n, l.number)
		}
	}
}

func loadTable[T any](l *loader, table *node, value func(*node) T) map[int64]T {
	values := map[int64]T{}
	for i, n := range table.children {
		index := int64(i)
		if table.kind == unstable.InlineTable {
			index = l.tableIndex(n)
		}
		if _, taken := values[index]; taken {
			l.fail(n, "%s has two values for %d", table.key, index)
		}
		values[index] = value(n)
	}
	return values
}

func (l *loader) tableIndex(n *node) int64 {
	if index, ok := l.scope.Constants[n.key]; ok {
		return index
	}
	index, err := strconv.ParseInt(n.key, 0, 64)
	if err != nil && l.err == nil {
		l.fail(n, "%q is neither a number nor a constant%s", n.key, suggest(n.key, l.scope.Constants))
	}
	return index
}

func suggest[V any](name string, known map[string]V) string {
	return expr.Suggest(name, slices.Collect(maps.Keys(known)))
}
