package unwind

import (
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

func TestBadFPBlamesTheStackOnlyAtACall(t *testing.T) {
	var withFP target.Registers
	withFP.Set(target.RBP, 1)
	for want, frame := range map[string]Frame{
		"not recovered":       {},
		"at this instruction": {Regs: withFP, Interrupted: true},
		"corrupt stack?":      {Regs: withFP},
	} {
		step := Step{Frame: &frame, Arch: target.AMD64}
		if got := step.BadFP("V8", 1).Error(); !strings.Contains(got, want) || strings.Contains(got, "corrupt") != strings.Contains(want, "corrupt") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// withUnknownFile has a file of which neither the header nor the permissions are known, as gcore may leave it.
type withUnknownFile struct{ *process }

const unknownBase = 0x40_0000

func (p withUnknownFile) Mappings() ([]target.Mapping, error) {
	mappings, err := p.process.Mappings()
	return append(mappings, target.Mapping{Start: unknownBase, End: unknownBase + target.PageSize, Offset: target.PageSize, Path: "/gone.so"}), err
}

func TestReturnToAnUnknownFileIsNoDamage(t *testing.T) {
	p := newProcess(t)
	p.Space = object.NewSpace(withUnknownFile{p})
	defer p.Space.Close()
	for ret, want := range map[target.Addr]string{unknownBase + 8: "lies in /gone.so", slot(4): "corrupt stack?"} {
		walk := p.start(p.label("described"), 0, 0, ret)
		if walk.Next(); walk.Err() == nil || !strings.Contains(walk.Err().Error(), want) {
			t.Errorf("got %v, want %q", walk.Err(), want)
		}
	}
}
