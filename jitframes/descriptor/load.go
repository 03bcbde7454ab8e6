package descriptor

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/descriptor/expr"
)

var (
	topKeys     = []string{"format", "name", "arch", "const", "let", "carry", "reenter", "code", "frame", "shadow"}
	displayKeys = []string{"function", "file", "line", "kind", "internal", "args"}
	codeKeys    = append([]string{"anonymous", "symbol", "range", "rows", "when", "start", "name"}, displayKeys...)
	rowsKeys    = []string{"at", "count", "stride", "next"}
	ruleKeys    = append([]string{"arch", "when", "code", "cfa", "second_cfa", "saved", "caller", "keep", "outermost"}, displayKeys...)
	shadowKeys  = append([]string{"rows", "address", "when", "symbol", "range"}, displayKeys...)
)

// A loader turns nodes into a Descriptor. It keeps the first fault and goes
// on, and its methods take a nil node for a key that was left out.
type loader struct {
	*description
	scope expr.Scope
	// defined holds every name that expressions can use.
	defined map[string]bool
	// named holds the architectures that some "arch" key lists.
	named map[*target.Arch]bool
	// accepted counts the expressions and names before the first fault.
	accepted int
	err      error
}

func loadFor(arch *target.Arch, path string, root *node) *loader {
	l := &loader{description: &description{path: path, arch: arch, symbols: map[string]place{}}}
	// The version comes first, as a newer format may have other keys.
	if n := root.get("format"); n != nil {
		if version := l.number(n); version > format {
			l.fail(n, "format %d needs a newer jitbt; this one reads format %d", version, format)
		} else if version < 1 {
			l.fail(n, "there is no format %d; write format = %d", version, format)
		}
	}
	l.checkKeys(root, topKeys)
	if l.name = l.plain(root.get("name")); l.name == "" {
		file, _, _ := strings.Cut(filepath.Base(path), "(")
		l.name = strings.TrimSuffix(file, filepath.Ext(file))
	}
	l.loadArches(root)
	l.defineNames(root)
	l.loadFrames(root)
	l.shadow = l.loadShadow(root.get("shadow"))
	if len(l.rules) == 0 && (l.shadow == nil || len(l.codes) > 0) {
		l.fail(root, "there is no [[frame]] rule")
	}
	return l
}

func (l *loader) place(n *node) place { return place{l.path, n.line} }

func (l *loader) fail(n *node, format string, args ...any) {
	if l.err == nil {
		l.err = l.place(n).errorf(format, args...)
	}
}

// is reports whether n is present and of a kind. Another kind is a fault.
func (l *loader) is(n *node, kind unstable.Kind, wanted string) bool {
	if n != nil && n.kind != kind {
		l.fail(n, "%q must be %s", n.key, wanted)
	}
	return n != nil && n.kind == kind
}

func (l *loader) entries(n *node) []*node {
	if !l.is(n, unstable.InlineTable, "a table, as in { key = value }") {
		return nil
	}
	return n.children
}

func (l *loader) items(n *node) []*node {
	if !l.is(n, unstable.Array, "a list in square brackets") {
		return nil
	}
	return n.children
}

// sections accepts both [key] and any number of [[key]].
func (l *loader) sections(n *node) []*node {
	if n != nil && n.kind != unstable.Array {
		return []*node{n}
	}
	return l.items(n)
}

func (l *loader) plain(n *node) string {
	if !l.is(n, unstable.String, "text in quotes") {
		return ""
	}
	return n.text
}

func (l *loader) flag(n *node) bool {
	return l.is(n, unstable.Bool, "true or false") && n.text == "true"
}

func (l *loader) number(n *node) int64 {
	if !l.is(n, unstable.Integer, "a whole number") {
		return 0
	}
	value, _ := strconv.ParseInt(n.text, 0, 64) // the decoder has checked it
	return value
}

func (l *loader) checkKeys(table *node, known []string) {
	for _, n := range l.entries(table) {
		if slices.Contains(known, n.key) {
			continue
		}
		hint := expr.Suggest(n.key, known)
		if slices.Contains(topKeys, n.key) {
			hint = "; it belongs at the top, before the first [header]"
		} else if hint == "" {
			hint = "; the keys are " + strings.Join(known, ", ")
		}
		l.fail(n, "unknown key %q in %s%s", n.key, table.key, hint)
	}
}

// require returns the value of a key that must be there.
func (l *loader) require(table *node, key string) *node {
	if table.get(key) == nil {
		l.fail(table, "%s needs %q", table.key, key)
	}
	return table.get(key)
}
