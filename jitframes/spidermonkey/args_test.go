package spidermonkey

import (
	"errors"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/value"
)

func TestClosuresDisagreeOnFormals(t *testing.T) {
	mem := target.NewMemory(func([]byte, addr) error { return errors.New("not mapped") })
	v, damaged := newView(nil, mem, new(layout)), &callee{script: new(script), formals: 1}
	v.arguments.signatures.Get(mem, damaged.script, func() *signature { return new(signature) })
	got := v.args(damaged, &plainSlots{v: v}, 1, place{})
	want := []value.Variable{{Name: "this", Value: value.Text(value.Unavailable)}, {Name: "arguments[0]", Value: value.Text(value.Unavailable)}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
