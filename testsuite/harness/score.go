package harness

import (
	"context"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

// CheckScore runs the sampler's workloads for a runtime, and holds the stops to its goal.
func CheckScore(t *testing.T, sample sampler.Suite, path string, stopsPerWorkload int) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	score, err := sample.Run(ctx, path, stopsPerWorkload)
	if err != nil {
		t.Fatal(err)
	}
	failures := score.Failures()
	for _, stop := range failures[:min(10, len(failures))] {
		t.Log(stop)
	}
	if t.Log(score); !score.MeetsGoal() {
		t.Error("want at least 99% right, and none wrong")
	}
}
