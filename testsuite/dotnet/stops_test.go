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
			harness.CheckScore(t, sampler.DotNet(workload, sampler.Options{Seed: 1}), sampler.DotNetPath(major), 40)
		})
	}
}

// The first call of a method goes through stubs and routines whose tables are missing or wrong.
func TestVersionsStopsInStubs(t *testing.T) {
	onEachVersion(t, func(a *app) {
		score, err := sampler.DotNet("library", sampler.Options{Distinct: true}).Run(a.Context(), a.launcher, 600)
		if a.check(err); len(score.Failures()) > 0 {
			a.Errorf("%v, such as %v", score, score.Failures()[0])
		}
	})
}
