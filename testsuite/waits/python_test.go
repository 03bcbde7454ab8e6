package waits

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

const debianPython = "/usr/bin/python3"

// strippedPython returns a copy of one of conda-forge's builds, such as 3.13t, that has no symbols or DWARF.
func strippedPython(t *testing.T, version string) string {
	name := "python-" + version
	if branch, isFree := strings.CutSuffix(version, "t"); isFree {
		name = "python-freethreading-" + branch
	}
	original, prefix := sampler.Installed(name, "bin/python"+version), t.TempDir()
	skip.Without(t, original, "strip")
	python := filepath.Join(prefix, "bin/python3")
	if err := os.Mkdir(filepath.Dir(python), 0o755); err != nil {
		t.Fatal(err)
	}
	harness.MustRun(t, exec.Command("strip", "-o", python, original))
	harness.MustRun(t, exec.Command("ln", "-s", sampler.Installed(name, "lib"), prefix))
	return python
}

func TestPython(t *testing.T) {
	skip.Without(t, debianPython)
	checkPython(t, debianPython, (*scene).everyWay)
}

func TestVersionsPython(t *testing.T) {
	for _, version := range []string{"3.10", "3.12", "3.13", "3.14", "3.15", "3.13t", "3.14t"} {
		t.Run(version, func(t *testing.T) {
			python := strippedPython(t, version)
			checkPython(t, python, (*scene).liveAndDead)
			if strings.HasSuffix(version, "t") {
				t.Run("GIL enabled", func(t *testing.T) { gilScene(t, "1000", "main", python, "-Xgil=1").liveAndDead() })
			} else if version >= "3.13" {
				t.Run("own GIL", func(t *testing.T) { gilScene(t, "1000", "own", python).liveAndDead() })
			}
		})
	}
}

func gilScene(t *testing.T, interval, where, python string, flags ...string) *scene {
	library := compile(t, "gcc", "native.c", "-shared", "-fPIC")
	return stage(t, exec.Command(python, append(flags, "-B", harness.Program("gil.py"), library, interval, where)...))
}

func checkPython(t *testing.T, python string, check func(*scene)) {
	t.Run("threads", func(t *testing.T) { check(stage(t, exec.Command(python, "-B", harness.Program("threads.py")))) })
	// With a long interval, no stop can find the thread between two of its waits for the GIL.
	t.Run("GIL", func(t *testing.T) { check(gilScene(t, "1000", "main", python)) })
	t.Run("GIL with the usual interval", func(t *testing.T) {
		s := gilScene(t, "0.005", "main", python)
		for range *looks / 20 {
			s.check("pid", s.jitbt("pid", "--json", s.pid()), s.outer)
		}
	})
	t.Run("tasks", func(t *testing.T) {
		s := stage(t, exec.Command(python, "-B", harness.Program("tasks.py")))
		if got := s.parse(s.jitbt("pid", "--json", "--green", s.pid())).Deadlocks; len(got) != 1 || !slices.Equal(got[0], s.threads[0].Cycle) {
			t.Errorf("the deadlocks are %v, want only %v", got, s.threads[0].Cycle)
		}
	})
}
