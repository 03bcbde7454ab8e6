package code

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
)

// translationWriter encodes as V8 does, for one version's opcodes.
type translationWriter struct {
	opcodes []layout.Opcode
	data    []byte
}

func (w *translationWriter) op(role layout.OpRole, operands ...uint32) {
	code := slices.IndexFunc(w.opcodes, func(o layout.Opcode) bool { return o.Role == role })
	w.data = append(w.data, byte(code))
	for _, operand := range append(slices.Clone(operands), make([]uint32, maxOperands)...)[:w.opcodes[code].Operands] {
		w.data = binary.AppendUvarint(w.data, uint64(operand))
	}
}

// translation writes ops, as matches where they equal those of the basis.
func (w *translationWriter) translation(ops, basis []operation, distance, frames int) {
	w.op(layout.OpBegin, uint32(distance), uint32(frames)<<1)
	for i := 0; i < len(ops); {
		run := 0
		for i+run < min(len(ops), len(basis)) && ops[i+run] == basis[i+run] {
			run++
		}
		switch {
		case run == 0:
			w.op(ops[i].role, ops[i].operands[:]...)
		case run%2 == 0:
			w.op(layout.OpMatchBasis, uint32(run))
		default:
			w.data = append(w.data, byte(len(w.opcodes)+run))
		}
		i += max(run, 1)
	}
}

// drawFrames returns frames, and their operations with the parts of values.
func drawFrames(t *rapid.T) (frames []translatedFrame, ops []operation) {
	operand := rapid.SampledFrom([]uint32{0, 3, 70000})
	add := func(role layout.OpRole, first uint32) operation {
		ops = append(ops, operation{role, [maxOperands]uint32{first}})
		return ops[len(ops)-1]
	}
	var value func(depth int) operation
	value = func(depth int) operation {
		if depth > 1 || rapid.Bool().Draw(t, "plain") {
			return add(layout.OpTaggedSlot, operand.Draw(t, "slot"))
		}
		fields := rapid.Uint32Range(0, 2).Draw(t, "fields")
		object := add(layout.OpCapturedObject, fields<<1)
		for range fields {
			value(depth + 1)
		}
		return object
	}
	for range rapid.IntRange(1, 3).Draw(t, "frames") {
		frame := translatedFrame{operation: add(layout.OpScriptFrame, operand.Draw(t, "offset"))}
		for range rapid.IntRange(0, 4).Draw(t, "values") {
			frame.values = append(frame.values, value(0))
		}
		frames = append(frames, frame)
	}
	return frames, ops
}

func TestTranslationsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := translationWriter{opcodes: layout.New(rapid.SampledFrom(layout.Versions[:]).Draw(t, "version"), nil).Opcodes}
		first, basis := drawFrames(t)
		second, ops := drawFrames(t)
		w.translation(basis, nil, 0, len(first))
		start := len(w.data)
		w.translation(ops, basis, start, len(second))
		for at, want := range map[int][]translatedFrame{0: first, start: second} {
			got, err := decodeTranslation(w.data, at, w.opcodes)
			if diff := cmp.Diff(want, got, cmp.AllowUnexported(translatedFrame{}, operation{})); err != nil || diff != "" {
				t.Fatalf("at %d: %v\n%s", at, err, diff)
			}
		}
	})
}

func TestTranslationThatLacksAFrameIsRefused(t *testing.T) {
	w := translationWriter{opcodes: layout.New(layout.Version{Major: 13, Minor: 6}, nil).Opcodes}
	w.translation([]operation{{role: layout.OpScriptFrame}}, nil, 0, 2)
	if frames, err := decodeTranslation(w.data, 0, w.opcodes); err == nil {
		t.Errorf("got %v", frames)
	}
}

func FuzzTranslation(f *testing.F) {
	f.Add([]byte{14, 0, 2, 2, 1, 4, 0, 0, 0, 14, 9, 2, 2, 46}, 9)
	f.Fuzz(func(t *testing.T, data []byte, start int) {
		for _, version := range layout.Versions {
			if frames, err := decodeTranslation(data, start, layout.New(version, nil).Opcodes); (err == nil) == (len(frames) == 0) {
				t.Errorf("%d frames with the error %v", len(frames), err)
			}
		}
	})
}
