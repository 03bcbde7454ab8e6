package testsuite

import (
	"context"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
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
	require(t, shell)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	score, err := sampler.SpiderMonkey(ctx, shell, t.TempDir(), stopsPerWorkload)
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
