package value

import (
	"strings"
	"testing"
)

func TestPrint(t *testing.T) {
	mem := missing()
	ring := []Variable{{"next", nil}}
	ring[0].Value = record("Node", Variable{"next", record("Node", ring...)})
	ownKey := [][2]Value{{nil, number(1)}}
	ownKey[0][0] = dict(ownKey...)
	million := made(Contents{Class: "list", Length: 1e6, Element: number})
	unread := Lazy(func() string { word, _ := mem.Word(1 << 20); return word.String() })
	halfRead := made(Contents{Class: "Half", Fields: func(yield func(string, Value) bool) error {
		yield("a", unread)
		yield("b", number(2))
		_, _ = mem.Word(1 << 20)
		yield("madeUp", number(0))
		return nil
	}})
	for _, c := range []struct {
		value           Value
		elements, depth int
		want            string
	}{
		{order(), 200, 20, `Order {id = 7, items = list(2) {Item {sku = "A-1"}, <empty>}, ` +
			`tags = dict(3) {["1"] = "text", [1] = "number", [list(2) {1, 2}] = "é\""}, seen = dict(2) {4, 5}, #total = <getter>, empty = Object {}}`},
		{order(), 200, 1, `Order {id = 7, items = list(2) {...}, tags = dict(3) {...}, seen = dict(2) {...}, #total = <getter>, empty = Object {}}`},
		{order(), 200, 0, `Order {...}`},
		{order(), 2, -1, `Order {id = 7, items = list(2) {Item {sku = "A-"...}, <empty>}...}`},
		{million, 3, 20, `list(1000000) {0, 1, 2...}`},
		{ring[0].Value, -1, -1, `Node {next = Node {next = <circular Node>}}`},
		{ownKey[0][0], -1, -1, `dict(1) {[dict(1) {...}] = 1}`},
		{made(Contents{Prefix: "b", IsBytes: true, Text: func(int) (string, bool, error) { return "é\n", false, nil }}), 200, 20, `b"\xc3\xa9\n"`},
		{made(Contents{Class: "/a+/g"}), 200, 20, `/a+/g`},
		{halfRead, 200, 20, `Half {a = <unavailable>, b = 2, <unavailable>...}`},
	} {
		if got := (Printer{Mem: mem, Elements: c.elements, Chars: c.elements, Depth: c.depth}).Print(c.value); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestOneHugeFieldDoesNotHideTheOthers(t *testing.T) {
	heap := list()
	for range 40 {
		heap = list(heap, heap, heap)
	}
	root := record("Request", Variable{"socket", heap}, Variable{"order", order()})
	got := Printer{Mem: missing(), Elements: 200, Chars: 200, Depth: 20}.Print(root)
	if len(got) > 40_000 || !strings.Contains(got, `Item {sku = "A-1"}`) {
		t.Errorf("got %d bytes that end in %s", len(got), got[len(got)-200:])
	}
}
