package testsuite

import (
	"context"
	"path/filepath"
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

func TestNodeRandomStops(t *testing.T) { checkNodeStops(t, "20", 30) }

func TestVersionsNodeRandomStops(t *testing.T) {
	t.Parallel()
	for _, major := range []string{"22", "24", "26"} {
		t.Run(major, func(t *testing.T) { checkNodeStops(t, major, 20) })
	}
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
	checkScore(t, func(ctx context.Context, node, scratch string, stops int) (sampler.Score, error) {
		score, err := sampler.NodeMarks(ctx, node, scratch, stops, flags...)
		// Where V8 peels that loop, its head has no entry of its own, so the table leaves its line open. It must still not be wrong.
		const loopHead = 43
		if marked, placed := score.Marked(loopHead); err == nil && (marked == 0 || allPlaced && placed < marked) {
			t.Errorf("%d of %d marked instructions have their line", placed, marked)
		}
		return score, err
	}, requireNode(t, major), 200)
}

func TestHaskellRandomStops(t *testing.T) { checkHaskellStops(t, debianGHC) }

func TestVersionsHaskellRandomStops(t *testing.T) { checkHaskellStops(t, condaGHC) }

func TestJavaRandomStops(t *testing.T) { checkJavaStops(t, "17") }

func TestVersionsJavaRandomStops(t *testing.T) { checkJavaStops(t, "25") }

func checkRandomStops(t *testing.T, shell string, stopsPerWorkload int) {
	t.Parallel()
	require(t, shell)
	checkScore(t, sampler.SpiderMonkey, shell, stopsPerWorkload)
}

func checkNodeStops(t *testing.T, major string, stopsPerWorkload int) {
	t.Parallel()
	checkScore(t, sampler.Node, requireNode(t, major), stopsPerWorkload)
}

func checkHaskellStops(t *testing.T, compiler *ghc) {
	t.Parallel()
	path := filepath.Join(compiler.bin, "ghc")
	require(t, path)
	compiler.build(t, "g") // a first build prepares the compiler
	checkScore(t, sampler.Haskell, path, 100)
}

func checkJavaStops(t *testing.T, major string) {
	t.Parallel()
	require(t, filepath.Join(sampler.JDK(major), "bin/javac"))
	checkScore(t, sampler.Java, sampler.JDK(major), 20)
}

func checkScore(t *testing.T, sample sampler.Suite, path string, stopsPerWorkload int) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	score, err := sample(ctx, path, t.TempDir(), stopsPerWorkload)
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
