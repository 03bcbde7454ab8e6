package unwind

import "testing"

func TestHint(t *testing.T) {
	for _, c := range []struct {
		calls []Call
		want  string
	}{
		{nil, ""},
		{[]Call{{Function: "work"}}, ""},
		{[]Call{{Line: 3}, {Function: "work", Line: 9}}, ""},
		{[]Call{{Function: "work", Line: 9}}, "nearest record: line 9"},
		{[]Call{{Function: "poke", Line: 3}, {Function: "relay"}, {Function: "work", Line: 9}}, "nearest record: poke:3 in relay in line 9"},
	} {
		call, got := Call{}, ""
		if call.Hint(c.calls); call.Doubts != nil {
			got = call.Doubts[0].Cause.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %q, want %q", c.calls, got, c.want)
		}
	}
}
