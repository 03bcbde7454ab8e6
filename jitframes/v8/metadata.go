package v8

import (
	"maps"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const metadataPrefix = "v8dbg_"

// metadata holds the constants that V8 exports for debuggers, by their names
// without the prefix. A field is "class_Map__instance_type" and an instance type
// "type_JSFunction" or "JS_FUNCTION_TYPE", as the rest of those names varies.
type metadata map[string]int

func readMetadata(mem *target.Memory, module *object.Module) metadata {
	m := metadata{}
	for symbol := range module.Symbols(metadataPrefix) {
		value, err := mem.Uint(symbol.Addr, 4)
		if err != nil {
			continue
		}
		for _, key := range metadataKeys(strings.TrimPrefix(symbol.Name, metadataPrefix)) {
			m[key] = int(int32(value))
		}
	}
	return m
}

func metadataKeys(name string) []string {
	parts := strings.SplitN(name, "__", 3)
	switch {
	case strings.HasPrefix(name, "class_") && len(parts) == 3:
		return []string{parts[0] + "__" + parts[1]}
	case strings.HasPrefix(name, "type_") && len(parts) == 2:
		return parts
	}
	return []string{name}
}

// or returns a constant, or fallback if this build does not export it.
func (m metadata) or(name string, fallback int) int {
	if value, ok := m[name]; ok {
		return value
	}
	return fallback
}

// field returns the offset of a field in its object, or fallback if it has no constant.
func (m metadata) field(class, field string, fallback int) int {
	return m.or("class_"+class+"__"+field, fallback)
}

// instanceType returns the number of a type such as "JS_FUNCTION_TYPE", or noType.
func (m metadata) instanceType(name string) int { return m.or(name, noType) }

// frameTypes names the numbers that typed frames hold: "Entry", "BuiltinExit".
func (m metadata) frameTypes() map[int]frameKind {
	// These three have had the same numbers in every version.
	kinds := map[int]frameKind{1: entryFrame, 2: constructEntryFrame, 3: exitFrame}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if kind, ok := strings.CutPrefix(name, "frametype_"); ok {
			kinds[m[name]] = frameKind(strings.TrimSuffix(kind, "Frame"))
		}
	}
	return kinds
}
