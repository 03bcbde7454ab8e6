package v8

import (
	"context"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

func TestNodeRandomStops(t *testing.T) { checkNodeStops(t, "20", 30) }

func TestVersionsNodeRandomStops(t *testing.T) {
	t.Parallel()
	for _, major := range []string{"22", "24", "26"} {
		t.Run(major, func(t *testing.T) { checkNodeStops(t, major, 20) })
	}
}

func checkNodeStops(t *testing.T, major string, stopsPerWorkload int) {
	t.Parallel()
	harness.CheckScore(t, sampler.Node, harness.RequireNode(t, major), stopsPerWorkload)
}

func TestNodeMarkedLines(t *testing.T) { checkNodeMarks(t, "20", true) }

func TestVersionsNodeMarkedLines(t *testing.T) {
	t.Parallel()
	t.Run("24", func(t *testing.T) { checkNodeMarks(t, "24", true, "--no-maglev") })
	t.Run("26", func(t *testing.T) { checkNodeMarks(t, "26", true, "--no-maglev") })
	t.Run("24-maglev", func(t *testing.T) { checkNodeMarks(t, "24", false, "--no-turbofan") })
	t.Run("26-maglev", func(t *testing.T) { checkNodeMarks(t, "26", false, "--no-turbofan") })
}

// checkNodeMarks wants no line to be wrong, and with allPlaced none to be unknown.
func checkNodeMarks(t *testing.T, major string, allPlaced bool, flags ...string) {
	t.Parallel()
	harness.CheckScore(t, func(ctx context.Context, node, scratch string, stops int) (sampler.Score, error) {
		score, err := sampler.NodeMarks(ctx, node, scratch, stops, flags...)
		// Where V8 peels that loop, its head has no entry of its own, so the table leaves its line open. It must still not be wrong.
		const loopHead = 43
		if marked, placed := score.Marked(loopHead); err == nil && (marked == 0 || allPlaced && placed < marked) {
			t.Errorf("%d of %d marked instructions have their line", placed, marked)
		}
		return score, err
	}, harness.RequireNode(t, major), 200)
}
