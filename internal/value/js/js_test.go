package js

import (
	"math"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/value"
)

func TestValues(t *testing.T) {
	for _, c := range [][2]string{
		{Number(3), "3"},
		{Number(math.Copysign(0, -1)), "-0"},
		{Number(math.NaN()), "NaN"},
		{Number(math.Inf(-1)), "-Infinity"},
		{Number(1e20), "100000000000000000000"},
		{Number(1e21), "1e+21"},
		{Number(0.000001), "0.000001"},
		{Number(-1.5e-7), "-1.5e-7"},
		{Number(5e-324), "5e-324"},
		{value.Quote("a\"\n\x1bé", false), `"a\"\n\x1bé"`},
		{value.Quote("cut\uFFFD", true), `"cut"...`},
		{Function(strings.Repeat("é", 99)), "[function " + strings.Repeat("é", value.MaxChars) + "...]"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestArgsAreBounded(t *testing.T) {
	args := Args(value.Text(Undefined), 1<<30, func(int) (string, value.Value) { return "", value.Text(Null) })
	if len(args) != value.MaxArgs+1 || args[1].Name != "arguments[1]" || args[value.MaxArgs].Value.String() != "<1073741808 more>" {
		t.Errorf("got %v", args)
	}
}
