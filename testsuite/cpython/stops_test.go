package cpython

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestRandomStops(t *testing.T) { debian.checkStops(t, sampler.Python(false), 80) }

func TestEveryStep(t *testing.T) { debian.checkStops(t, sampler.PythonSteps(false), 1000) }

func TestVersionsRandomStops(t *testing.T) {
	t.Parallel()
	for _, b := range condaForge {
		t.Run(b.String(), func(t *testing.T) { b.checkStops(t, sampler.Python(false), 40) })
		t.Run(b.String()+"-steps", func(t *testing.T) { b.checkStops(t, sampler.PythonSteps(false), 500) })
		if b.minor >= 13 && !b.freeThreaded {
			t.Run(b.String()+"-jit", func(t *testing.T) { b.checkStops(t, sampler.Python(true), 40) })
		}
		if b.minor == 15 {
			t.Run(b.String()+"-jit-steps", func(t *testing.T) { b.checkStops(t, sampler.PythonSteps(true), 500) })
		}
	}
}

func (b *build) checkStops(t *testing.T, sample sampler.Suite, stops int) {
	t.Parallel()
	skip.Without(t, b.original(), "strip", "gcc")
	harness.CheckScore(t, sample, b.original(), stops)
}
