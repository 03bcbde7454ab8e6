package value

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func find(variables []Variable, path string) string {
	mem := missing()
	found, err := Find(mem, variables, path)
	if err != nil {
		return err.Error()
	}
	return Printer{Mem: mem, Elements: -1, Chars: -1}.Print(found)
}

func someVariables() []Variable {
	heir := record("Heir", Variable{"[Symbol(tag)]", number(6)})
	heir.Lookup = func(name string) (Value, error) { return map[string]Value{"size": Text(Accessor)}[name], nil }
	variables := []Variable{{"o", number(1)}, {"order", order()}, {"o", number(2)}, {"n@entry", number(3)}, {"heir", heir}}
	variables = append(variables, Variable{"odd", dict([2]Value{Text("'x'"), number(1)}, [2]Value{Text("[function f]"), number(2)}, [2]Value{list(str("]")), number(3)})})
	return AppendArgs(variables, 20, func(i int) (string, Value) { return "arguments" + index(i), list(number(i)) })
}

func TestFind(t *testing.T) {
	const syntax = `a path has only steps such as .name, [0] and ["key"], and nothing is evaluated; cannot follow `
	for path, want := range map[string]string{
		"o":                          "1",
		" order . id":                syntax + ". id",
		"order.items[ 0 ].sku ":      `"A-1"`,
		`order["items"][0]['sku']`:   `"A-1"`,
		`order.tags["1"]`:            `"text"`,
		`order.tags[1]`:              `"number"`,
		`order.tags[list(2) {1, 2}]`: `"é\""`,
		"order.seen[1]":              "5",
		"order.#total":               Accessor,
		"heir[Symbol(tag)]":          "6",
		"odd['x']":                   "1",
		`odd["x"]`:                   `odd has no key "x"`,
		"odd[[function f]]":          "2",
		`odd[list(1) {"]"}]`:         "3",
		"heir.size":                  Accessor,
		"arguments[19][0]":           "19",
		"n@entry":                    "3",
		"n":                          "no such variable",
		"orders":                     "no such variable",
		"order[id]":                  "order has no key id",
		"order.name":                 `order has no field "name"`,
		"order.items[2]":             "order.items has no element 2; its length is 2",
		`order.tags["2"]`:            `order.tags has no key "2"`,
		"order.#total.x":             "order.#total is <getter>, which has no parts to read",
		"order.id + 1":               syntax + "+ 1",
		"order.items.map()":          `order.items has no field "map"`,
		`order.tags["1]`:             syntax + `["1]`,
		"order.items[]":              syntax + "[]",
	} {
		if got := find(someVariables(), path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestAnyKeyCanBeWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.String().Draw(t, "key")
		variables := []Variable{{"d", dict([2]Value{str(key + "x"), number(0)}, [2]Value{str(key), number(1)})}}
		if got := find(variables, "d["+strconv.Quote(key)+"]"); got != "1" {
			t.Fatal(got)
		}
	})
}

func FuzzFind(f *testing.F) {
	f.Add(`order.tags["\x31"][0].x`)
	f.Fuzz(func(t *testing.T, path string) {
		if found, err := Find(missing(), someVariables(), path); (found == nil) == (err == nil) {
			t.Fatal(found, err)
		}
	})
}
