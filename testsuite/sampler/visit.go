package sampler

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

// A StopPlan says where Visit stops a program. The zero value stops at each print.
type StopPlan struct {
	// Function, if set, stops at each call of this function of the executable, or of a library that it starts with.
	Function string
	// Pause, unless zero, stops the thread that first prints at random times. They are so
	// much CPU time apart on average, so that the JIT warms up on a busy machine too.
	Pause time.Duration
	// Steps is how many more stops follow each of those, a few instructions apart.
	Steps int
	Seed  uint64
}

// Visit starts a program and shows its stops to visit, until that returns false
// or the program ends. It needs no true stack, so any program will do.
func Visit(cmd *exec.Cmd, plan StopPlan, visit func(target.Process, target.Thread) bool) error {
	if err := onOwnThread(func() error { return plan.follow(cmd, visit) }); !errors.Is(err, errEnded) {
		return err
	}
	return nil
}

func (plan StopPlan) follow(cmd *exec.Cmd, visit func(target.Process, target.Thread) bool) error {
	t, err := start(cmd)
	if err != nil {
		return err
	}
	defer kill(cmd)
	if plan.Function == "" {
		if err := t.runToPrint(); err != nil {
			return err
		}
	}
	if t.Process, err = live.Open(cmd.Process.Pid); err != nil {
		return err
	}
	defer t.Close()
	t.oneThread = true

	random := rand.New(rand.NewPCG(plan.Seed, 0))
	advance := t.runToPrint
	switch {
	case plan.Function != "":
		entry, err := t.findLoaded(plan.Function)
		if err != nil {
			return err
		}
		advance = func() error { return t.runToCall(entry) }
	case plan.Pause > 0:
		t.ignorePrints = true
		advance = func() error { return t.spend(time.Duration(random.Int64N(int64(2 * plan.Pause)))) }
	default:
		if !plan.visitAndStep(t, random, visit) {
			return nil
		}
	}
	for {
		if err := advance(); err != nil || !plan.visitAndStep(t, random, visit) {
			return err
		}
	}
}

// visitAndStep visits one stop and the steps after it. It reports whether to go on.
func (plan StopPlan) visitAndStep(t *tracee, random *rand.Rand, visit func(target.Process, target.Thread) bool) bool {
	const longestStride = 12
	for left := plan.Steps; visit(t.Process, target.Thread{ID: t.tid, Regs: t.registers()}); left-- {
		if left == 0 {
			return true
		}
		for range 1 + random.IntN(longestStride) {
			if _, err := t.step(); err != nil {
				return false // the program has ended
			}
		}
	}
	return false
}

// spend runs until the program has used so much more CPU time.
func (t *tracee) spend(amount time.Duration) error {
	used := func() time.Duration { return cpuTime(t.PID()) }
	for goal := used() + amount; ; {
		if err := t.runFor(max(goal-used(), time.Millisecond), t.tid); err != nil || used() >= goal {
			return err
		}
	}
}

func cpuTime(pid int) time.Duration {
	const schedulerClock = 2 // as clock_getcpuclockid makes it
	var now unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|schedulerClock), &now)
	return time.Duration(now.Nano())
}

// findLoaded is find, after running to main if the function is a library's.
func (t *tracee) findLoaded(function string) (target.Addr, error) {
	if entry, err := t.find(function); err == nil {
		return entry, nil
	}
	main, err := t.find("main")
	if err == nil {
		err = errors.Join(t.runToCall(main), t.Refresh())
	}
	if err != nil {
		return 0, err
	}
	return t.find(function)
}

func (t *tracee) find(function string) (target.Addr, error) {
	space := object.NewSpace(t.Process)
	defer space.Close()
	if symbol, owner := space.Lookup(function); owner != nil {
		return symbol.Addr, nil
	}
	return 0, fmt.Errorf("the program has no function %s", function)
}

// runToCall is runTo, past any prints.
func (t *tracee) runToCall(entry target.Addr) error {
	for {
		if err := t.runTo(entry, 0); err != errRoundOver {
			return err
		}
	}
}
