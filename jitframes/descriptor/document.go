package descriptor

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/limits"
)

// A node is a TOML value. Unlike a decoded one, it knows its line and the order of its keys.
type node struct {
	key  string // of the value, or of the array that holds it
	line int
	// kind is InlineTable for every table, and Array for every array.
	kind     unstable.Kind
	text     string // of a scalar
	children []*node
	byKey    map[string]*node
}

// get returns a table's value for a key. It is nil if either is missing.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.byKey[key]
}

// add makes a table within n.
func (n *node) add(key string, line int) *node {
	child := &node{key: key, line: line, kind: unstable.InlineTable}
	n.children = append(n.children, child)
	if n.byKey == nil {
		n.byKey = map[string]*node{}
	}
	n.byKey[key] = child
	return child
}

// A document builds nodes from the parser's stream.
type document struct {
	parser   unstable.Parser
	newlines []int
	keys     int
}

func readDocument(path string, text []byte) (*node, error) {
	var d document
	for i, c := range text {
		if c == '\n' {
			d.newlines = append(d.newlines, i)
		}
	}
	root := &node{key: "the descriptor", line: 1, kind: unstable.InlineTable}
	table := root
	for d.parser.Reset(text); d.parser.NextExpression(); {
		switch item := d.parser.Expression(); item.Kind {
		case unstable.KeyValue:
			d.fill(d.descend(table, item), item.Value())
		case unstable.Table:
			table = d.descend(root, item)
		case unstable.ArrayTable:
			array := d.descend(root, item)
			array.kind = unstable.Array
			table = array.add(array.key, d.line(item.Child()))
		}
	}
	// The decoder compares each key with all before it.
	if d.keys > limits.DescriptorKeys {
		return nil, fmt.Errorf("%s: more than the limit of %d keys for a descriptor", path, limits.DescriptorKeys)
	}
	// The decoder places the parser's faults, and adds others, such as repeated keys.
	if err := toml.Unmarshal(text, new(map[string]any)); err != nil {
		return nil, syntaxError(path, text, err)
	}
	return root, nil
}

// unquoted matches a line on which a value seems to be an expression without quotes.
var unquoted = lazy.Regexp(`^[^"'#]*=\s*([a-zA-Z_(~]|\d\w*\s*[-+*<>&|])[^"']*$`)

func syntaxError(path string, text []byte, err error) error {
	at, hint := place{path, 1}, ""
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		at.line, _ = located.Position()
	}
	if lines := bytes.Split(text, []byte("\n")); at.line <= len(lines) && unquoted().Match(lines[at.line-1]) {
		hint = "; an expression goes in double quotes"
	}
	return at.errorf("not valid TOML: %s%s", strings.TrimPrefix(err.Error(), "toml: "), hint)
}

func (d *document) line(item *unstable.Node) int {
	before, _ := slices.BinarySearch(d.newlines, int(item.Raw.Offset))
	return before + 1
}

// descend follows an item's dotted key from a table, making what is missing.
func (d *document) descend(at *node, item *unstable.Node) *node {
	for parts := item.Key(); parts.Next(); {
		if at.kind == unstable.Array && len(at.children) > 0 {
			at = at.children[len(at.children)-1]
		}
		key := string(parts.Node().Data)
		if at.get(key) == nil {
			at.add(key, d.line(parts.Node()))
			d.keys++
		}
		at = at.get(key)
	}
	return at
}

func (d *document) fill(n *node, value *unstable.Node) {
	n.kind, n.text = value.Kind, string(value.Data)
	if value.Raw.Length > 0 {
		n.line = d.line(value)
	}
	for items := value.Children(); items.Next(); {
		if item := items.Node(); value.Kind == unstable.InlineTable {
			d.fill(d.descend(n, item), item.Value())
		} else {
			d.fill(n.add(n.key, n.line), item)
		}
	}
}
