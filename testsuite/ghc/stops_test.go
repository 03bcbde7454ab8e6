package ghc

import (
	"path/filepath"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestHaskellRandomStops(t *testing.T) { checkHaskellStops(t, debianGHC) }

func TestVersionsHaskellRandomStops(t *testing.T) { checkHaskellStops(t, condaGHC) }

func checkHaskellStops(t *testing.T, compiler *ghc) {
	t.Parallel()
	path := filepath.Join(compiler.bin, "ghc")
	skip.Without(t, path)
	compiler.build(t, "g") // a first build prepares the compiler
	harness.CheckScore(t, sampler.Haskell, path, 100)
}
