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
	stage(t, exec.Command(harness.RequireNode(t, major), harness.Program("workers.js"))).liveAndDead()
}
