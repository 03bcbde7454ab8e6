package sampler

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

// goSwitches are the functions that GoSteps must come through.
var goSwitches = []string{
	"runtime.asmcgocall", "runtime.cgocallback", "crosscall2", "runtime.systemstack", "runtime.mcall", "runtime.morestack", "gogo",
	"runtime.nanotime1", "time.now", "runtime.sigtramp", "runtime.sigpanic", "runtime.recovery", "runtime.asyncPreempt",
}

// GoSteps is the Suite that stops at each instruction of a program which changes stacks in every way.
// It stops once at each pc and depth, and goes on until it has seen each way.
func GoSteps(ctx context.Context, goCommand, scratch string, stops int) (Score, error) {
	home, err := unpackWorkloads(scratch)
	if err != nil {
		return nil, err
	}
	if _, err := runGo(ctx, goCommand, home, "build", "-ldflags=-w", "-o", "switches", "workloads/go/switches.go"); err != nil {
		return nil, err
	}
	score := Score{}
	return score, onOwnThread(func() error {
		cmd := exec.CommandContext(ctx, filepath.Join(home, "switches"))
		t, err := start(cmd)
		if err != nil {
			return err
		}
		defer kill(cmd)
		if t.Process, err = live.Open(cmd.Process.Pid); err != nil {
			return err
		}
		defer t.Close()
		t.oneThread = true
		s := &goShadow{tracee: t, unseen: slices.Clone(goSwitches)}
		if err := s.begin(); err != nil {
			return err
		}
		defer s.engine.Close()
		const mostSteps = 1_000_000
		visited := map[[2]target.Addr]bool{}
		for count := 0; err == nil && (len(visited) < stops || len(s.unseen) > 0); count++ {
			if count == mostSteps {
				return fmt.Errorf("the program has come to %d places, and not to %v", len(visited), s.unseen)
			}
			if place := [2]target.Addr{s.pc(), target.Addr(len(s.links))}; !visited[place] {
				stop := s.capture()
				visited[place], score[stop.Outcome] = true, append(score[stop.Outcome], stop)
			}
			err = s.advance()
		}
		return err
	})
}

// A goShadow follows the calls of a goroutine that is locked to its thread. They
// all return in order, but for those that gogo leaves behind.
type goShadow struct {
	*tracee
	engine *engine.Engine
	// links are outermost first. One that was interrupted has the slot in which the signal's context keeps the pc.
	links  []link
	unseen []string
	spun   int
}

// begin runs to the entry of main.work, where the frame pointers give the stack.
func (s *goShadow) begin() error {
	entry, err := s.find("main.work")
	if err == nil {
		err = errors.Join(s.runToCall(entry), s.Refresh())
	}
	s.links = []link{{pc: s.word(s.sp())}}
	for fp := target.Addr(s.regs.Rbp); fp != 0 && err == nil; fp = s.word(fp) {
		s.links = slices.Insert(s.links, 0, link{pc: s.word(fp + target.WordSize)})
	}
	s.engine = engine.Open(s.Process, engineOptions)
	return err
}

// functionAt goes by the ELF symbols, which jitbt does not use for Go.
func (s *goShadow) functionAt(pc target.Addr) string {
	if module := s.engine.Space.Module(pc); module != nil {
		symbol, _ := module.Symbol(pc)
		return strings.TrimSuffix(symbol.Name, ".abi0")
	}
	return ""
}

func (s *goShadow) advance() error {
	pc, sp, function := s.pc(), s.sp(), s.functionAt(s.pc())
	s.unseen = slices.DeleteFunc(s.unseen, func(name string) bool { return name == function })
	s.allowPreemption(function == "main.spin" && slices.Contains(s.unseen, "runtime.asyncPreempt"))
	code := s.bytes(pc, longestInstruction)
	const signalReturn = 15
	leavesHandler := code[0] == 0x0f && code[1] == 0x05 && s.regs.Rax == signalReturn
	inHandler, err := s.step()
	switch top := len(s.links) - 1; {
	case inHandler:
		slot := s.sp() + interruptedPC
		s.links = append(s.links, link{pc: s.word(slot), slot: slot, interrupted: true}, link{pc: s.word(s.sp())})
	case leavesHandler && s.pc() != s.links[top].pc: // the handler has made it seem to call
		s.links[top] = link{pc: s.links[top].pc}
	case leavesHandler, classify(code) == ret:
		s.links = s.links[:top]
	case classify(code) == call:
		s.links = append(s.links, link{pc: s.word(s.sp())})
	case function == "gogo" && classify(code) == indirectJump:
		s.links = s.links[:top]
	case function == "gogo" && s.sp() != sp:
		return s.resume()
	}
	return err
}

// allowPreemption lets Go's monitor thread run, which would otherwise preempt a stepped goroutine at every call.
// Its signals are dropped all the same, as a handler takes longer than it waits, so one is sent at times.
func (s *goShadow) allowPreemption(allowed bool) {
	const stepsBetweenSignals = 200
	if s.holdSleepers = !allowed; !allowed {
		return
	}
	for _, thread := range s.held {
		release(thread, 0)
	}
	if s.held, s.spun = nil, s.spun+1; s.spun%stepsBetweenSignals == 0 {
		s.ticked = unix.Tgkill(s.PID(), s.tid, unix.SIGURG) != nil
	}
}

// resume drops the calls that gogo has just left. It is to jump to a return address, or after a recovery into the deferring function.
func (s *goShadow) resume() error {
	to := s.word(target.Addr(s.regs.Rbx) + target.WordSize)
	for i, l := range slices.Backward(s.links) {
		if s.functionAt(l.pc-1) == s.functionAt(to) {
			s.links = append(s.links[:i], link{pc: to})
			return nil
		}
	}
	return fmt.Errorf("gogo goes to %v, which is in no function on the stack", to)
}

func (s *goShadow) capture() *Stop {
	s.engine.Invalidate()
	s.engine.Space.KeepMappings()
	stop := &Stop{pc: s.pc(), sp: s.sp()}
	for _, l := range s.links {
		if stop.links = append(stop.links, link{pc: l.pc}); l.interrupted && s.word(l.slot) != l.pc {
			stop.links = append(stop.links, link{pc: s.word(l.slot)})
		}
	}
	stop.Walk = s.engine.Capture(target.Thread{ID: s.tid, Regs: s.registers()}, report.Selection{})
	s.engine.Discard(stop.Walk)
	stop.judge()
	return stop
}
