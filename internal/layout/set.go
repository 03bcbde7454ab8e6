package layout

import (
	"slices"
	"strings"
	"unique"
)

// A Set lists the fields of one layout for `jitbt status`. The zero value is empty.
// It points at them, so the struct that holds them must not be copied.
type Set struct{ fields []namedField }

// A namedField keeps its name even if a probe replaces the whole Field.
type namedField struct {
	*Field
	name string
}

// Add names a field, as "Class.member" or "Class::member", and fills it from the
// first known candidate.
func (s *Set) Add(f *Field, name string, candidates ...Field) {
	*f = Field{name: unique.Make(name)}
	f.Fill(candidates...)
	s.fields = append(s.fields, namedField{f, name})
}

// Names lists the fields that have an origin. With "" it lists the missing ones.
func (s *Set) Names(origin Origin) (names []string) {
	for _, f := range s.fields {
		if f.origin == origin {
			names = append(names, f.name)
		}
	}
	return names
}

// Describe returns a line for each origin, and then one for the missing fields. A nil Set has none.
func (s *Set) Describe() (lines []string) {
	if s == nil {
		return nil
	}
	var seen []Origin
	for _, f := range s.fields {
		if f.Known() && !slices.Contains(seen, f.origin) {
			seen = append(seen, f.origin)
			lines = append(lines, "from "+string(f.origin)+": "+byClass(s.Names(f.origin)))
		}
	}
	if missing := s.Names(""); missing != nil {
		lines = append(lines, "missing: "+byClass(missing))
	}
	return lines
}

// byClass writes the members of one class together, as "Script.{name, source}".
func byClass(names []string) string {
	var classes []string
	members := map[string][]string{}
	for _, name := range names {
		class := name[:strings.LastIndexAny(name, ".:")+1]
		if members[class] == nil {
			classes = append(classes, class)
		}
		members[class] = append(members[class], name[len(class):])
	}
	for i, class := range classes {
		list := strings.Join(members[class], ", ")
		if class != "" && len(members[class]) > 1 {
			list = "{" + list + "}"
		}
		classes[i] = class + list
	}
	return strings.Join(classes, ", ")
}
