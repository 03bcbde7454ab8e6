package sampler

import (
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/machine"
)

// runFor lets the program run freely for a while, and takes control of one thread.
func (t *tracee) runFor(pause time.Duration, thread int) error {
	t.letRun(t.tid, 0)
	t.tid = thread
	pid := t.PID()
	defer time.AfterFunc(pause, func() { _ = unix.Tgkill(pid, thread, unix.SIGSTOP) }).Stop()
	for {
		tid, signal, err := t.wait()
		if err != nil {
			return err
		}
		if tid == thread && signal == 0 {
			return readRegisters(tid, &t.regs)
		}
		t.letRun(tid, signal)
	}
}

// letRun is release, but passes system calls by if no print is waited for. Most
// stops would otherwise fall in one.
func (t *tracee) letRun(tid int, signal unix.Signal) {
	switch {
	case !t.ignorePrints:
		release(tid, signal)
	case signal == syscallStop:
		_ = unix.PtraceCont(tid, 0)
	default:
		_ = unix.PtraceCont(tid, int(signal))
	}
}

// runToWholeFrame steps until a call has returned into generated code.
func (s *sampler) runToWholeFrame() error {
	const tries = 1000
	s.refresh()
	code := s.engine.Space
	mayHavePushed := true
	for range tries {
		kind, sp, followsPush := classify(s.bytes(s.pc(), longestInstruction)), s.sp(), mayHavePushed
		if _, err := s.step(); err != nil {
			return err
		}
		mayHavePushed = kind != call && s.sp() < sp
		// A second mapping of the builtins will not do, as they may call with no frame.
		if mapping, _ := code.Mapping(s.pc()); kind != ret || !code.IsGenerated(s.pc()) || strings.HasPrefix(mapping.Path, "/") {
			continue
		}
		// V8 also enters a function by pushing its address and returning, and its header may read as a call.
		if _, ok := machine.For(code.Arch, code.Mem).CallBefore(s.pc()); ok && !followsPush {
			return nil
		}
	}
	return errRoundOver
}

// losesTrack reports whether the next instruction pops a return address into
// memory, as V8's deoptimiser does with a frame that it will build anew.
func (s *shadow) losesTrack() bool {
	const popToMemory = 0x8f
	return s.sp() == s.top().slot && s.bytes(s.pc(), 1)[0] == popToMemory
}
