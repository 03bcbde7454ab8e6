package beam

import (
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestErlangRandomStops(t *testing.T) { checkStops(t, "25") }

func TestVersionsErlangRandomStops(t *testing.T) {
	for _, release := range []string{"27", "29"} {
		t.Run(release, func(t *testing.T) { checkStops(t, release) })
	}
}

// checkStops steps on from each random stop, so that most are in short code.
func checkStops(t *testing.T, release string) {
	t.Parallel()
	const steps, stops = 20, 300
	erl := sampler.ErlangPath(release)
	skip.Without(t, erl)
	harness.CheckScore(t, sampler.Erlang("compiler", steps), erl, stops)
	harness.CheckScore(t, sampler.Erlang("mixed", steps, "+JPperf", "true"), erl, stops)
	harness.CheckScore(t, sampler.Erlang("heaps", 0), erl, stops/3)
}
