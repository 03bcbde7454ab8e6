package unwind

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

type words = []target.Addr

func TestWalk(t *testing.T) {
	p := newProcess(t)
	root, framed := p.label("root_return"), p.label("framed_return")
	for _, test := range []struct {
		name   string
		pc, fp target.Addr
		stack  words
		want   []Via
		stop   string
	}{
		{"cfi", p.label("described"), 0, words{0, root}, []Via{ViaCFI, ViaCFI}, ""},
		{"prologue", p.label("framed"), slot(3), words{0, framed, 0, 0, root}, []Via{ViaCode, ViaFramePointer, ViaCFI}, ""},
		{"epilogue", p.label("framed_ret"), slot(3), words{0, framed, 0, 0, root}, []Via{ViaCode, ViaFramePointer, ViaCFI}, ""},
		{"no name or return", p.label("dying"), slot(1), words{0, 0, root}, []Via{ViaFramePointer, ViaCFI}, ""},
		{"the caller's rbp", p.label("frameless"), slot(3), words{0, framed, 0, 0, root}, []Via{""}, "rbp does not point at its frame"},
		{"smashed frame", p.label("framed_body"), slot(2), words{0, 0, 0, root + 1}, []Via{ViaFramePointer}, "follows no call"},
		{"null call", 0, 0, words{0, root}, []Via{ViaCall, ViaCFI}, ""},
		{"wild jump", 0x41, 0, words{0, root + 1}, []Via{""}, "0x41 is not code"},
		{"smashed return", p.label("described"), 0, words{0, 0x41}, []Via{ViaCFI}, "0x41 is not code"},
		{"generated code", p.label("framed_body") - textBase + jitBase, slot(2), words{0, 0, 0, root}, []Via{""}, "generated code"},
	} {
		var got []Via
		walk := p.start(test.pc, test.fp, test.stack...)
		for walk.Next() {
			got = append(got, walk.Frame().Via)
		}
		err := walk.Err()
		if !slices.Equal(got, test.want) || (err == nil) != (test.stop == "") || !strings.Contains(fmt.Sprint(err), test.stop) {
			t.Errorf("%s: got %q, %v; want %q, %q", test.name, got, err, test.want, test.stop)
		}
	}
}

func TestUnstoppedThread(t *testing.T) {
	p := newProcess(t)
	root, framed, aligned := p.label("root_return"), p.label("framed_return"), p.label("aligned_return")
	for name, test := range map[string]struct {
		stack words
		// want is the third frame's pc, or zero if the second cannot be passed.
		want target.Addr
	}{
		"one size":                         {words{0, framed, 0, 0, root}, root},
		"no return address there":          {words{0, framed, 0, 0, 0, root}, 0},
		"one of several sizes":             {words{0, aligned, 0, 0, 0, root}, root},
		"an old return address in the gap": {words{0, aligned, 0, framed, 0, root}, 0},
	} {
		regs := p.start(p.label("described"), 0, test.stack...).caller.Regs
		regs.Forget(target.SetOf(target.RBP))
		walk, got := p.Start(regs, true), target.Addr(0)
		if walk.Next(); walk.Next() && walk.Caller() != nil {
			got = walk.Caller().PC
		}
		if got != test.want || errors.Is(walk.Err(), ErrNotRecovered) != (test.want == 0) {
			t.Errorf("%s: got %v, %v; want %v", name, got, walk.Err(), test.want)
		}
	}
}

func TestReturnToBadAddressIsNoCall(t *testing.T) {
	p := newProcess(t)
	walk := p.start(0x41, 0, 0, 0x41, p.label("root_return"))
	regs := walk.caller.Regs
	regs.Set(target.RSP, slot(2))
	if walk = p.Start(regs, true); !walk.Next() || walk.Caller() != nil {
		t.Errorf("invented the caller %+v", walk.Caller())
	}
}

func TestOnlyPushedRegistersAreRecovered(t *testing.T) {
	p := newProcess(t)
	const rbx, rbp = 3, 6
	walk := p.start(p.label("framed_body"), slot(2), 0, rbx, rbp, p.label("root_return"))
	walk.Next()
	regs := &walk.Caller().Regs
	for reg, want := range map[target.Reg]target.Addr{target.RBX: rbx, target.RBP: rbp, target.RSP: slot(4)} {
		if got, _ := regs.Get(reg); got != want {
			t.Errorf("%s is %v, want %v", target.AMD64.Names[reg], got, want)
		}
	}
	if regs.Known().Has(target.R12) {
		t.Error("r12 is known")
	}
}

func TestCachedStepAllocatesNothing(t *testing.T) {
	const depth = 100
	p := newProcess(t)
	stack := words{0}
	for range depth {
		stack = append(stack, p.label("framed_return"), 0, slot(len(stack)+6), p.label("described_return"))
	}
	walk := p.start(p.label("described"), slot(3), stack...)
	twoSteps := func() {
		if walk.Next(); !walk.Next() {
			t.Fatal(walk.Err())
		}
	}
	twoSteps()
	if allocations := testing.AllocsPerRun(depth/2, twoSteps); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
