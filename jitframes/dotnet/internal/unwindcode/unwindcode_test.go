package unwindcode

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
)

// A prologue is run on a model of the stack, whose addresses count from the return address.
type prologue struct {
	codes  []byte
	sp, fp int64
	hasFP  bool
	saved  map[target.Reg]int64
}

func (p *prologue) add(offset int, op, arg byte, operand ...byte) {
	p.codes = slices.Concat([]byte{byte(offset), op | arg<<4}, operand, p.codes)
}

func (p *prologue) rule() Rule {
	rule, base := Rule{Base: target.RSP}, p.sp
	if p.hasFP {
		rule.Base, base = target.RBP, p.fp
	}
	rule.Return = -base
	for reg, at := range p.saved {
		rule.Saved = append(rule.Saved, machine.Slot{Reg: reg, Offset: at - base})
	}
	return sorted(rule)
}

func sorted(rule Rule) Rule {
	slices.SortFunc(rule.Saved, func(a, b machine.Slot) int { return int(a.Reg) - int(b.Reg) })
	return rule
}

func TestEachStepOfAPrologue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, order := prologue{saved: map[target.Reg]int64{}}, binary.LittleEndian
		want := []Rule{p.rule()}
		done := func(op, arg byte, operand ...byte) {
			p.add(len(want), op, arg, operand...)
			want = append(want, p.rule())
		}
		for _, number := range rapid.SliceOfDistinct(rapid.SampledFrom([]byte{5, 12, 13, 14, 15}), rapid.ID).Draw(t, "pushed") {
			p.sp -= 8
			p.saved[map[byte]target.Reg{5: target.RBP, 12: target.R12, 13: target.R13, 14: target.R14, 15: target.R15}[number]] = p.sp
			done(push, number)
		}
		words := rapid.Int64Range(1, 1<<20).Draw(t, "words")
		switch p.sp -= 8 * words; {
		case words <= 16:
			done(allocSmall, byte(words-1))
		case words < 1<<16:
			done(allocLarge, 0, order.AppendUint16(nil, uint16(words))...)
		default:
			done(allocLarge, 1, order.AppendUint32(nil, uint32(8*words))...)
		}
		if rapid.Bool().Draw(t, "saves") {
			word := rapid.Int64Range(0, min(words, 1<<16)-1).Draw(t, "word")
			p.saved[target.RBX] = p.sp + 8*word
			done(save, 3, order.AppendUint16(nil, uint16(word))...)
		}
		var frame byte
		if p.hasFP = rapid.Bool().Draw(t, "sets rbp"); p.hasFP {
			units := rapid.Int64Range(0, words/2).Draw(t, "units")
			if p.fp, frame = p.sp+16*units, 5|byte(min(units, 15))<<4; units <= 15 {
				done(setFrame, 0)
			} else {
				done(setFrameFar, 0, order.AppendUint32(nil, uint32(units))...)
			}
		}
		record := append([]byte{1, byte(len(want)), byte(len(p.codes) / 2), frame}, p.codes...)
		if Size(record) != len(record) {
			t.Fatalf("the size is %d, want %d", Size(record), len(record))
		}
		for offset, want := range want {
			got, err := At(record, uint64(offset))
			if diff := cmp.Diff(want, sorted(got)); err != nil || diff != "" {
				t.Fatalf("at %d: %v\n%s", offset, err, diff)
			}
		}
	})
}

func TestBadRecords(t *testing.T) {
	for name, record := range map[string][]byte{
		"another version": {2, 0, 0, 0},
		"cut short":       {1, 1, 2, 0, 1, allocLarge},
		"machine frame":   {1, 1, 1, 0, 1, 10},
		"late push":       {1, 2, 2, 5, 2, push | 3<<4, 1, setFrame},
	} {
		if rule, err := At(record, 100); err == nil {
			t.Errorf("%s gives %+v", name, rule)
		}
	}
	if _, err := At([]byte{1 | 4<<3, 0, 0, 0}, 0); !errors.Is(err, ErrSplit) {
		t.Errorf("chained codes give %v", err)
	}
}

func TestEpilogues(t *testing.T) {
	const none, functionEnd = -1, 100
	for code, want := range map[string]int64{
		"\xc3":                         0,    // ret
		"\x5b\x41\x5f\x5d\xc3":         24,   // pop rbx; pop r15; pop rbp; ret
		"\x5d\xff\x25\x00\x00\x00\x00": 8,    // pop rbp; jmp [rip]
		"\x48\xff\xe0":                 0,    // rex.w jmp rax
		"\xe9\x00\x01\x00\x00":         0,    // jmp beyond the function
		"\xff\xe0":                     none, // jmp rax, of a switch
		"\x41\xff\xe0":                 none, // jmp r8, of a switch
		"\xeb\x10":                     none, // jmp within the function
		"\xff\x15\x00\x00\x00\x00":     none, // call [rip]
		"\x48\x83\xc4\x08\xc3":         none, // add rsp, 8: the frame is still whole
		"\x5d\xe9\x00":                 none, // cut short
	} {
		rule, ok := InEpilogue([]byte(code), func(distance int64) bool { return distance >= functionEnd })
		if ok != (want != none) || ok && (rule.Return != want || int64(len(rule.Saved)) != want/8) {
			t.Errorf("% x gives %+v, %v", code, rule, ok)
		}
	}
	rule, _ := InEpilogue([]byte("\x5b\x41\x5f\xc3"), nil)
	if want := []machine.Slot{{Reg: target.RBX}, {Reg: target.R15, Offset: 8}}; !slices.Equal(rule.Saved, want) {
		t.Errorf("the pops are %v, want %v", rule.Saved, want)
	}
}

func FuzzUnwindCodes(f *testing.F) {
	f.Add([]byte{1, 9, 3, 5, 9, setFrame, 5, allocSmall | 3<<4, 1, push | 5<<4}, uint64(9))
	f.Add([]byte("\x5b\x41\x5f\x5d\xe9\x00\x01\x00\x00"), uint64(0))
	f.Fuzz(func(t *testing.T, data []byte, offset uint64) {
		if _, err := At(data, offset); err == nil && Size(data) > len(data) {
			t.Error("a record that is cut short has a rule")
		}
		if rule, ok := InEpilogue(data, func(int64) bool { return true }); ok && rule.Return != 8*int64(len(rule.Saved)) {
			t.Errorf("an epilogue does more than pop: %+v", rule)
		}
	})
}
