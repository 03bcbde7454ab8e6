package sampler

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

var (
	mainTrace = regexp.MustCompile(`(?s)\n"main" #.*?\n\n`)
	// traceLine finds a method's own name, and its line if it has one.
	traceLine = regexp.MustCompile(`\tat [^(]*\.([^.(]+)\(.*?(?::(\d+))?\)\n`)
)

// runToDump lets a JVM run freely for a while, and asks for a thread dump. It takes
// control of the main thread while that is still held, and returns its trace.
func (t *tracee) runToDump(pause time.Duration) (trace string, err error) {
	release(t.tid, 0)
	pid := t.PID()
	defer time.AfterFunc(pause, func() { _ = unix.Kill(pid, unix.SIGQUIT) }).Stop()
	var dump []byte
	for printer := 0; ; {
		tid, signal, err := t.wait()
		var regs userRegs
		switch {
		case err != nil:
			return "", err
		case tid == t.tid && signal == 0 && printer != 0:
			release(printer, 0)
			return trace, readRegisters(tid, &t.regs)
		case tid != t.tid && signal == syscallStop && readRegisters(tid, &regs) == nil && isPrint(&regs):
			dump = append(dump, t.bytes(target.Addr(regs.Rsi), int(regs.Rax))...)
			if trace = string(mainTrace.Find(dump)); trace != "" {
				printer = tid
				_ = unix.Tgkill(pid, t.tid, unix.SIGSTOP)
				continue
			}
		}
		release(tid, signal)
	}
}

// checkTrace compares the methods and lines of a walk with the JVM's own.
func checkTrace(walk report.Stack, trace string) error {
	var shown, want []string
	for _, call := range scriptCalls(walk) {
		shown = append(shown, strings.TrimSuffix(fmt.Sprint(methodName(call.Function), ":", call.Line), ":0"))
	}
	for _, match := range traceLine.FindAllStringSubmatch(trace, -1) {
		want = append(want, strings.TrimSuffix(match[1]+":"+match[2], ":"))
	}
	if !slices.Equal(shown, want) {
		return fmt.Errorf("the methods are %v, and the JVM says %v", shown, want)
	}
	return nil
}

func methodName(function string) string { return function[strings.LastIndex(function, ".")+1:] }

// walkedStack lists the callers that jitbt finds, outermost first.
func (s *sampler) walkedStack() (links []link) {
	for walk := s.engine.Walker.Start(s.registers(), true); walk.Next() && walk.Caller() != nil; {
		links = append(links, link{pc: walk.Caller().PC, slot: walk.Frame().CFA - target.WordSize, serial: -len(links)})
	}
	slices.Reverse(links)
	return links
}

// leaveSafepoint checks the stack on which the round will build against the JVM's
// trace, and moves on to a random place. A stack that fails is the round's one stop.
func (r *round) leaveSafepoint() error {
	first, err := r.capture(r.trace)
	if err != nil {
		return err
	}
	if first.Misnamed != nil || first.Walk.Stop != "" {
		r.taken = append(r.taken, first)
		return errRoundOver
	}
	for len(r.known.links) > 1 && !r.engine.Space.IsGenerated(r.pc()) {
		made := *r.known.top()
		r.known.pop()
		if err := r.runTo(made.pc, made.slot); err != nil {
			return err
		}
	}
	const leastToLeave = 100
	return r.run(leastToLeave+r.random.IntN(1<<stepOverBits), false)
}
