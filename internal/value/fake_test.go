package value

import (
	"errors"
	"strconv"

	"github.com/jitbt/jitbt/internal/target"
)

// missing is memory that the process has, but that cannot be read.
func missing() *target.Memory {
	mem := target.NewMemory(func([]byte, target.Addr) error { return errors.New("not in the core") })
	mem.Mapped = func(target.Addr) bool { return true }
	return mem
}

type fake struct{ Contents }

func (f *fake) String() string { return "[object " + f.Class + "]" }
func (f *fake) Open() Contents { return f.Contents }

var nextAddress target.Addr

func made(c Contents) *fake {
	nextAddress += 8
	c.Address = nextAddress
	return &fake{c}
}

func number(n int) Value { return Text(strconv.Itoa(n)) }

func str(text string) Value {
	return made(Contents{Text: func(limit int) (string, bool, error) {
		runes := []rune(text)
		return string(runes[:min(limit, len(runes))]), len(runes) > limit, nil
	}})
}

func record(class string, fields ...Variable) *fake {
	return made(Contents{Class: class, Fields: func(yield func(string, Value) bool) error {
		for i := range fields {
			if !yield(fields[i].Name, fields[i].Value) {
				break
			}
		}
		return nil
	}})
}

func list(elements ...Value) *fake {
	return made(Contents{Class: "list", Length: len(elements), Element: func(i int) Value { return elements[i] }})
}

func dict(entries ...[2]Value) *fake {
	return made(Contents{Class: "dict", Length: len(entries), Entries: func(yield func(_, _ Value) bool) error {
		for i := range entries {
			if !yield(entries[i][0], entries[i][1]) {
				break
			}
		}
		return nil
	}})
}

func order() Value {
	return record("Order",
		Variable{"id", number(7)},
		Variable{"items", list(record("Item", Variable{"sku", str("A-1")}), Text(Hole))},
		Variable{"tags", dict([2]Value{str("1"), str("text")}, [2]Value{number(1), str("number")}, [2]Value{list(number(1), number(2)), str("é\"")})},
		Variable{"seen", dict([2]Value{nil, number(4)}, [2]Value{nil, number(5)})},
		Variable{"#total", Text(Accessor)},
		Variable{"empty", record("Object")},
	)
}
