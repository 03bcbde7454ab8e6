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

func TestHaskellRandomStops(t *testing.T) { checkHaskellStops(t, debianGHC) }

func TestVersionsHaskellRandomStops(t *testing.T) { checkHaskellStops(t, condaGHC) }

func TestJavaRandomStops(t *testing.T) { checkJavaStops(t, "17") }

func TestVersionsJavaRandomStops(t *testing.T) { checkJavaStops(t, "25") }

func checkRandomStops(t *testing.T, shell string, stopsPerWorkload int) {
	t.Parallel()
	require(t, shell)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	score, err := sampler.SpiderMonkey(ctx, shell, t.TempDir(), stopsPerWorkload)
	if err != nil {
		t.Fatal(err)
	}
	checkScore(t, score)
}

func checkNodeStops(t *testing.T, major string, stopsPerWorkload int) {
	t.Parallel()
	node := requireNode(t, major)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	score, err := sampler.Node(ctx, node, t.TempDir(), stopsPerWorkload)
	if err != nil {
		t.Fatal(err)
	}
	checkScore(t, score)
}

func checkHaskellStops(t *testing.T, compiler *ghc) {
	t.Parallel()
	path := filepath.Join(compiler.bin, "ghc")
	require(t, path)
	compiler.build(t, "g") // a first build prepares the compiler
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	score, err := sampler.Haskell(ctx, path, t.TempDir(), 100)
	if err != nil {
		t.Fatal(err)
	}
	checkScore(t, score)
}

func checkJavaStops(t *testing.T, major string) {
	t.Parallel()
	require(t, filepath.Join(sampler.JDK(major), "bin/javac"))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	score, err := sampler.Java(ctx, sampler.JDK(major), t.TempDir(), 20)
	if err != nil {
		t.Fatal(err)
	}
	checkScore(t, score)
}

func checkScore(t *testing.T, score sampler.Score) {
	failures := score.Failures()
	for _, stop := range failures[:min(10, len(failures))] {
		t.Log(stop)
	}
	if t.Log(score); !score.MeetsGoal() {
		t.Error("want at least 99% right, and none wrong")
	}
}
