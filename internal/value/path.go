package value

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/jitbt/jitbt/internal/target"
)

// ErrNoVariable means that a path starts with none of the variables.
var ErrNoVariable = errors.New("no such variable")

// A step is ".name", or a key in brackets.
type step struct {
	key string
	// isField is for a dot, and isString for a key in quotes.
	isField, isString bool
	// mayBeChar is for single quotes, in which Java has a char and other languages a string.
	mayBeChar bool
}

// Find follows a path, such as order.items[0].sku or headers["content-type"], from the variable
// that it starts with. Of two that have one name, the earlier hides the later.
func Find(mem *target.Memory, variables []Variable, path string) (Value, error) {
	path = strings.TrimSpace(path)
	var root Variable
	// A name may itself look like a path, as arguments[2] does.
	for _, variable := range WithAllArgs(variables) {
		rest, found := strings.CutPrefix(path, variable.Name)
		if found && len(variable.Name) > len(root.Name) && strings.IndexFunc(rest, isInName) != 0 {
			root = variable
		}
	}
	if root.Value == nil {
		return nil, ErrNoVariable
	}
	v := root.Value
	for rest := path[len(root.Name):]; rest != ""; {
		done := strings.TrimSpace(path[:len(path)-len(rest)])
		next, after, err := parseStep(rest)
		if err != nil {
			return nil, err
		}
		if v, err = next.follow(mem, v); err != nil {
			return nil, fmt.Errorf("%s %w", done, err)
		}
		rest = after
	}
	return v, nil
}

func isInName(r rune) bool {
	return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$#@", r)
}

// parseStep reads the step that text starts with.
func parseStep(text string) (s step, rest string, err error) {
	text = strings.TrimSpace(text)
	malformed := func() (step, string, error) {
		return step{}, "", fmt.Errorf(`a path has only steps such as .name, [0] and ["key"], and nothing is evaluated; cannot follow %s`, text)
	}
	if name, isField := strings.CutPrefix(text, "."); isField {
		if rest = strings.TrimLeftFunc(name, isInName); rest == name {
			return malformed()
		}
		return step{key: name[:len(name)-len(rest)], isField: true}, rest, nil
	}
	rest, isKey := strings.CutPrefix(text, "[")
	if rest = strings.TrimSpace(rest); !isKey || rest == "" {
		return malformed()
	}
	if quote := rest[0]; quote == '"' || quote == '\'' {
		var key strings.Builder
		for rest = rest[1:]; rest != "" && rest[0] != quote; {
			char, _, tail, err := strconv.UnquoteChar(rest, quote)
			if err != nil {
				return malformed()
			}
			key.WriteRune(char)
			rest = tail
		}
		s, rest = step{key: key.String(), isString: true, mayBeChar: quote == '\''}, strings.TrimSpace(strings.TrimPrefix(rest, string(quote)))
	} else if end := closingBracket(rest); end > 0 {
		s, rest = step{key: strings.TrimSpace(rest[:end])}, rest[end:]
	}
	if rest, isClosed := strings.CutPrefix(rest, "]"); isClosed && (s.isString || s.key != "") {
		return s, rest, nil
	}
	return malformed()
}

// closingBracket finds the end of a key that may have brackets and strings of its own, or returns -1.
func closingBracket(text string) int {
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			if quoted, err := strconv.QuotedPrefix(text[at:]); err == nil {
				at += len(quoted) - 1
			}
		case '[':
			depth++
		case ']':
			if depth--; depth < 0 {
				return at
			}
		}
	}
	return -1
}

// follow takes the step. An error is worded to follow the path so far.
func (s step) follow(mem *target.Memory, from Value) (found Value, err error) {
	contents, err := Open(mem, from)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	}
	if !contents.HasParts() && contents.Lookup == nil {
		return nil, fmt.Errorf("is %s, which has no parts to read", Short(mem, from))
	}
	position, notNumber := strconv.Atoi(s.key)
	isIndex := notNumber == nil && !s.isString && !s.isField
	if isIndex && contents.Element != nil && position >= 0 && position < contents.Length {
		return contents.element(mem, position), nil
	}
	// Keys that cannot be read leave it open whether one of them is the one.
	var doubt error
	if !s.isField {
		count := 0
		err = each(mem, contents.Entries, func(key, v Value) bool {
			isMatch := isIndex && count == position
			if count++; key != nil {
				var unread error
				isMatch, unread = s.isKey(mem, key)
				doubt = cmp.Or(doubt, unread)
			}
			if isMatch {
				found = v
			}
			return !isMatch
		})
	}
	// A bare word in brackets would be a variable in the language, so it must not be taken for a field.
	// Nor is a string that a map lacks. A number may be a hole in a sparse array, which Lookup knows.
	if found == nil && err == nil && (s.isField || isIndex || s.isString && contents.Entries == nil) {
		found, err = contents.field(mem, s.key)
	} else if found == nil && err == nil && !s.isString && contents.Fields != nil {
		found, err = contents.field(mem, "["+s.key+"]") // as a symbol's is named
	}
	switch err = cmp.Or(err, doubt); {
	case found != nil:
		return found, nil
	case err != nil:
		return nil, fmt.Errorf("cannot be searched for %q: %w", s.key, err)
	case s.isField:
		return nil, fmt.Errorf("has no field %q", s.key)
	case isIndex && contents.Element != nil:
		return nil, fmt.Errorf("has no element %d; its length is %d", position, contents.Length)
	case s.isString:
		return nil, fmt.Errorf("has no key %q", s.key)
	}
	return nil, fmt.Errorf("has no key %s", s.key)
}

// isKey compares a string by its characters, and any other key by how it is shown.
func (s step) isKey(mem *target.Memory, key Value) (bool, error) {
	contents, err := Open(mem, key)
	switch {
	case err != nil:
		return false, err
	case contents.Text != nil && contents.Prefix == "":
		if !s.isString {
			return false, nil
		}
		text, more, err := contents.text(mem, len(s.key)+1)
		return err == nil && !more && text == s.key, err
	}
	text := keyText(mem, key)
	if text == Unavailable {
		return false, ErrUnreadable
	}
	if s.mayBeChar {
		char, err := strconv.Unquote(text)
		return err == nil && text[0] == '\'' && char == s.key, nil
	}
	return !s.isString && text == s.key, nil
}

// field returns nil if there is none of that name.
func (c *Contents) field(mem *target.Memory, name string) (found Value, err error) {
	err = each(mem, c.Fields, func(own string, v Value) bool {
		if own == name {
			found = v
		}
		return found == nil
	})
	if found == nil && err == nil && c.Lookup != nil {
		if fault := mem.TrackReadFaults(func() { found, err = c.Lookup(name) }); fault != nil {
			return nil, fault
		}
	}
	return found, err
}
