package hotspot

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
	"github.com/jitbt/jitbt/testsuite/tomcat"
)

func TestTomcatDeadlock(t *testing.T) {
	t.Parallel()
	home := sampler.JDK("17")
	skip.Without(t, home+"/bin/jstack", harness.CommandPath)
	server := tomcat.Start(t, home, harness.Program("locks/transfer.jsp"))
	server.Request(t, "/transfer.jsp?from=0")
	server.Request(t, "/transfer.jsp?from=1")
	p := &stage{cmd: server.Cmd, pid: server.Process.Pid}
	var dump threadDump
	for start := time.Now(); dump.cycles == nil; dump = jstack(t, home, p.pid) {
		if time.Since(start) > harness.HangLimit {
			t.Fatal("the requests have not deadlocked")
		}
	}
	// jstack lists the stacks before it looks for cycles, so those may be from before the deadlock.
	dump = jstack(t, home, p.pid)
	// Its timers take turns in waking, so only the names of those threads hold from one moment to the next.
	for _, thread := range dump.threads {
		if !strings.Contains(thread.name, "-exec-") {
			thread.object = 0
		}
	}
	p.eachWay(t, false, true, func(t *testing.T, got lockReport) {
		dump.check(t, got, true)
		if !slices.Equal(got.cycles(), dump.cycles) {
			t.Errorf("the deadlocks are %q, but %q by jstack", got.cycles(), dump.cycles)
		}
	})
}
