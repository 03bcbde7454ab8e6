package waits

import (
	"os/exec"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestWorkers(t *testing.T) { checkWorkers(t, "20") }

func TestVersionsWorkers(t *testing.T) {
	for _, major := range []string{"22", "24", "25", "26"} {
		t.Run(major, func(t *testing.T) { checkWorkers(t, major) })
	}
}

func checkWorkers(t *testing.T, major string) {
	s := stage(t, exec.Command(harness.RequireNode(t, major), harness.Program("workers.js")))
	s.check("pid", s.jitbt("pid", "--json", s.pid()), s.outer)
	s.check("kernel's core", s.jitbt("core", "--json", s.dump()), s.outer)
}
