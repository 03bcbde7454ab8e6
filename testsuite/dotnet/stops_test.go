package dotnet

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

func TestVersionsRandomStops(t *testing.T) {
	t.Parallel()
	for major, workload := range map[string]string{"8": "library", "10": "csc"} {
		t.Run(workload, func(t *testing.T) {
			requireApp(t, major)
			harness.CheckScore(t, sampler.DotNet(workload, sampler.Options{Seed: 1}), sampler.DotNetPath(major), 50)
		})
	}
}
