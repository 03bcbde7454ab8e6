package spidermonkey

import (
	"errors"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestRandomStops(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"js78", "js102"} {
		t.Run(shell, func(t *testing.T) { checkRandomStops(t, shell, 100) })
	}
}

func TestVersionsRandomStops(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"115", "140", "esr"} {
		t.Run(version, func(t *testing.T) { checkRandomStops(t, sampler.Firefox(version), 60) })
	}
}

func checkRandomStops(t *testing.T, shell string, stopsPerWorkload int) {
	t.Parallel()
	skip.Without(t, shell)
	harness.CheckScore(t, sampler.SpiderMonkey, shell, stopsPerWorkload)
}

// Busy programs seldom bail out, so this one does little else.
func TestStopsInBailouts(t *testing.T) {
	t.Parallel()
	for _, shell := range []string{"js78", "js102"} {
		t.Run(shell, func(t *testing.T) {
			skip.Without(t, shell)
			// Where the stops fall is chance, so go on until one is in a bailout.
			const maxRuns = 12
			for seed := range uint64(maxRuns) {
				score, err := sampler.Run(t.Context(), sampler.Options{
					Command: []string{
						shell, "--blinterp-eager", "--ion-offthread-compile=off", "--ion-warmup-threshold=50", "--baseline-warmup-threshold=5",
						"-f", "programs/detours.js", "-f", "../sampler/workloads/rounds.js",
					},
					Stops: 300, Seed: 1 + seed, Gap: 150, Rest: 1,
				})
				if err := errors.Join(err, score.Save("")); err != nil {
					t.Fatal(err)
				}
				for _, stop := range score.Failures() {
					t.Error(stop)
				}
				if slices.ContainsFunc(score[sampler.Right], isInBailout) {
					return
				}
			}
			t.Error("no stop was in a bailout")
		})
	}
}

func isInBailout(stop *sampler.Stop) bool {
	return slices.ContainsFunc(stop.Walk.Frames, func(frame *report.Frame) bool {
		return slices.ContainsFunc(frame.Calls, func(call unwind.Call) bool { return call.Kind == "Bailout" })
	})
}
