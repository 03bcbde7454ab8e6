package hotspot

import (
	"path/filepath"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestJavaRandomStops(t *testing.T) { checkJavaStops(t, "17") }

func TestVersionsJavaRandomStops(t *testing.T) { checkJavaStops(t, "25") }

func checkJavaStops(t *testing.T, major string) {
	t.Parallel()
	skip.Without(t, filepath.Join(sampler.JDK(major), "bin/javac"))
	harness.CheckScore(t, sampler.Java, sampler.JDK(major), 20)
}
