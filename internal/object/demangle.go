package object

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/jitbt/jitbt/internal/limits"
)

// maxLength has the demangler cut a name at limits.Demangled, which is a power of two.
var maxLength = demangle.MaxLength(bits.TrailingZeros(limits.Demangled))

// Demangle turns a raw C++, Rust or gcj symbol into its source form, with the
// types of its parameters. Other names only lose their version.
func Demangle(raw string) string { return demangleWith(raw) }

func demangleWith(raw string, options ...demangle.Option) string {
	name := raw
	if at := strings.IndexByte(raw, '@'); at > 0 {
		name = raw[:at]
	}
	if len(name) > limits.Mangled || nestsTooDeep(name) {
		return name[:min(len(name), limits.Demangled)]
	}
	if java, ok := javaName(name); ok {
		return java
	}
	options = append(options, maxLength)
	if guarded, hash := guardUnderscores(name); hash != "" {
		// The hash stays only if the demangler does not take the name for Rust.
		if rust := demangle.Filter(guarded, options...); !strings.Contains(rust, hash) {
			return rust
		}
	}
	return demangle.Filter(name, options...)
}

// guardUnderscores doubles the underscore that starts any part of a symbol in Rust's
// legacy mangling. The demangler drops one, as is right only in the v0 mangling.
// It returns the symbol's hash too, or "" for any other symbol.
func guardUnderscores(name string) (guarded, hash string) {
	const hashSize = len("h0123456789abcdef")
	rest, ok := strings.CutPrefix(name, "_ZN")
	if !ok || !strings.Contains(rest, "17h") {
		return "", ""
	}
	text, part := []byte("_ZN"), ""
	for !strings.HasPrefix(rest, "E") {
		after := strings.TrimLeft(rest, "0123456789")
		size, err := strconv.Atoi(rest[:len(rest)-len(after)])
		if err != nil || size > len(after) {
			return "", ""
		}
		if part, rest = after[:size], after[size:]; strings.HasPrefix(part, "_") {
			part = "_" + part
		}
		text = append(strconv.AppendInt(text, int64(len(part)), 10), part...)
	}
	if len(part) != hashSize || part[0] != 'h' {
		return "", ""
	}
	return string(text) + rest, part
}

// nestsTooDeep finds the names over which the demangler takes seconds. It prints in a time
// that grows with the square of the depth, and parses local names and conversions no faster.
func nestsTooDeep(name string) bool {
	if len(name) <= limits.MangledDepth || !strings.HasPrefix(strings.TrimLeft(name, "_"), "Z") {
		return false
	}
	if strings.Count(name, "Z")+strings.Count(name, "cv") > limits.MangledDepth {
		return true
	}
	tree, err := demangle.ToAST(name)
	return err == nil && depthOf(tree, map[demangle.AST]int{}) > limits.MangledDepth
}

func depthOf(node demangle.AST, known map[demangle.AST]int) int {
	if known[node] == 0 {
		known[node] = 1 // substitutions can form a cycle
		node.Traverse(func(part demangle.AST) bool {
			if part != node {
				known[node] = max(known[node], 1+depthOf(part, known))
			}
			return part == node
		})
	}
	return known[node]
}

// javaTypes maps the C++ types that gcj mangles to Java's.
var javaTypes = map[string]string{"bool": "boolean", "char": "byte", "wchar_t": "char", "long long": "long"}

// javaName demangles a method compiled by gcj, as "c++filt -s java" does. Only
// gcj gives the return type, after a J, of a function that is not a template.
func javaName(mangled string) (string, bool) {
	if !strings.HasPrefix(mangled, "_ZN") || !strings.Contains(mangled, "EJ") {
		return "", false
	}
	tree, _ := demangle.ToAST(mangled)
	method, ok := tree.(*demangle.Typed)
	if !ok {
		return "", false
	}
	_, plain := method.Name.(*demangle.Qualified)
	signature, ok := method.Type.(*demangle.FunctionType)
	if !plain || !ok || signature.Return == nil {
		return "", false
	}
	var params []string
	for _, param := range signature.Args {
		params = append(params, javaText(param))
	}
	name := javaText(method.Name) + "(" + strings.Join(params, ", ") + ")" + javaText(signature.Return)
	return name[:min(len(name), limits.Demangled)], true
}

func javaText(node demangle.AST) string {
	switch node := node.(type) {
	case *demangle.PointerType:
		return javaText(node.Base)
	case *demangle.Template:
		if len(node.Args) == 1 { // JArray<T> is the only template
			return javaText(node.Args[0]) + "[]"
		}
	case *demangle.BuiltinType:
		if name, ok := javaTypes[node.Name]; ok {
			return name
		}
	}
	return strings.ReplaceAll(demangle.ASTToString(node, maxLength), "::", ".")
}
