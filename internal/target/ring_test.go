package target

import (
	"testing"

	"pgregory.net/rapid"
)

func TestRingCheckEndsRingsAndNoStraightList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tail, ring := rapid.IntRange(0, 100).Draw(t, "tail"), rapid.IntRange(1, 100).Draw(t, "ring")
		var check RingCheck
		steps := 0
		for node := 1; !check.Overruns(Addr(node), 1<<20); steps++ {
			if node++; node > tail+ring {
				node = tail + 1
			}
		}
		if steps < tail+ring || steps > 3*(tail+ring) {
			t.Fatalf("it ended after %d of %d nodes", steps, tail+ring)
		}
	})
}

func TestRingCheckKeepsItsLimit(t *testing.T) {
	var check RingCheck
	for node := Addr(1); node <= 6; node++ {
		if got := check.Overruns(node, 5); got != (node == 6) {
			t.Errorf("at node %d it reports %v", node, got)
		}
	}
}
