package sampler

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

const (
	syscallStop = unix.SIGTRAP | 0x80
	// ownTracees keeps a wait from taking the children of our other threads.
	ownTracees = unix.WALL | unix.WNOTHREAD
)

// A tracee is a program that we started. One of its threads at a time is under
// control, and the rest run freely. Only the thread that started it may use it.
type tracee struct {
	*live.Process
	// tid is the thread under control, and regs are its registers.
	tid  int
	regs userRegs
	// ticked means that a timer's signal has been stepped into since the last print.
	ticked bool
	// oneThread means that the work stays with one thread, whichever other prints.
	oneThread bool
	// ignorePrints means that prints no longer matter.
	ignorePrints bool
	// holdSleepers keeps other threads in nanosleep, and held lists those.
	holdSleepers bool
	held         []int
}

// onOwnThread runs work that traces. The thread stays locked, so that it ends with the goroutine.
func onOwnThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- work()
	}()
	return <-done
}

func start(cmd *exec.Cmd) (*tracee, error) {
	if target.Host != target.AMD64 {
		return nil, errors.New("the sampler runs only on x86-64")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &tracee{tid: cmd.Process.Pid}
	_, _, err := t.wait()
	if err == nil {
		err = unix.PtraceSetOptions(t.tid, unix.PTRACE_O_EXITKILL|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACEEXEC|unix.PTRACE_O_TRACESYSGOOD)
	}
	return t, err
}

// kill ends a program that start has started, and waits until every thread of it has gone.
func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	for {
		if _, err := unix.Wait4(-1, nil, ownTracees, nil); err != nil && err != unix.EINTR {
			break
		}
	}
	_ = cmd.Wait()
}

// wait returns the next thread to stop, and why. The signal is zero for a stop
// that only tracing causes.
func (t *tracee) wait() (int, unix.Signal, error) {
	for {
		var status unix.WaitStatus
		tid, err := unix.Wait4(-1, &status, ownTracees, nil)
		switch {
		case err == unix.EINTR:
		case err != nil:
			return 0, 0, errEnded
		case !status.Stopped():
			if tid == t.tid {
				return 0, 0, fmt.Errorf("%w, with wait status %#x", errEnded, status)
			}
		case status.TrapCause() > 0, status.StopSignal() == unix.SIGSTOP:
			return tid, 0, nil
		default:
			return tid, status.StopSignal(), nil
		}
	}
}

// release lets a thread run to its next system call. It may have been killed meanwhile.
func release(tid int, signal unix.Signal) {
	if signal == syscallStop {
		signal = 0
	}
	_ = unix.PtraceSyscall(tid, int(signal))
}

// runToPrint runs until some thread has written to standard output, and takes control of it.
func (t *tracee) runToPrint() error {
	release(t.tid, 0)
	t.ticked = false
	for t.tid = 0; ; {
		tid, signal, err := t.wait()
		if err != nil {
			return err
		}
		if signal == syscallStop && readRegisters(tid, &t.regs) == nil && t.hasPrinted() {
			t.tid = tid
			return nil
		}
		release(tid, signal)
	}
}

func (t *tracee) hasPrinted() bool { return isPrint(&t.regs) }

func isPrint(regs *userRegs) bool {
	return regs.OrigRax == unix.SYS_WRITE && regs.Rdi == 1 && int64(regs.Rax) > 0
}

// resume continues the controlled thread by a ptrace request, until it stops again.
func (t *tracee) resume(request int, signal unix.Signal) (unix.Signal, error) {
	if _, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t.tid), 0, uintptr(signal), 0, 0); errno != 0 {
		return 0, fmt.Errorf("resuming thread %d: %w", t.tid, errno)
	}
	for overtaken := false; ; {
		tid, signal, err := t.wait()
		if err != nil {
			return 0, err
		}
		if tid == t.tid && overtaken {
			return 0, errRoundOver
		}
		if tid == t.tid {
			return signal, readRegisters(tid, &t.regs)
		}
		if regs := new(userRegs); t.holdSleepers && signal == syscallStop && readRegisters(tid, regs) == nil && regs.OrigRax == unix.SYS_NANOSLEEP {
			t.held = append(t.held, tid)
			continue
		}
		// The work has passed to another thread, so this one may sleep for ever.
		if regs := new(userRegs); !t.oneThread && signal == syscallStop && readRegisters(tid, regs) == nil && isPrint(regs) {
			overtaken = unix.Tgkill(t.PID(), t.tid, unix.SIGSTOP) == nil
		}
		release(tid, signal)
	}
}

// step runs one instruction, or else enters the handler of a signal.
func (t *tracee) step() (inHandler bool, err error) {
	for signal := unix.Signal(0); ; {
		sp, delivered := t.sp(), signal != 0
		if signal, err = t.resume(unix.PTRACE_SINGLESTEP, signal); err != nil || signal == unix.SIGTRAP {
			// The kernel clears rax for a handler, and passes the context in rdx.
			return delivered && t.sp() != sp && t.regs.Rax == 0 && t.regs.Rdx == t.regs.Rsp+target.WordSize, err
		}
		// Stepping is so slow that a timer's handler would get most of the stops.
		if signal == unix.SIGVTALRM || signal == unix.SIGURG {
			if t.ticked {
				signal = 0
			}
			t.ticked = true
		}
	}
}

// runTo runs until the thread is at pc with sp above floor, or has printed. The
// breakpoint is in a debug register, so no code changes and no other thread sees it.
func (t *tracee) runTo(pc, floor target.Addr) (err error) {
	const address, control, enabled = 0, 7, 1
	if err := errors.Join(t.setDebugRegister(address, pc), t.setDebugRegister(control, enabled)); err != nil {
		return fmt.Errorf("setting a hardware breakpoint: %w", err)
	}
	defer t.setDebugRegister(control, 0)
	for signal := unix.Signal(0); ; {
		switch signal, err = t.resume(unix.PTRACE_SYSCALL, signal); {
		case err != nil:
			return err
		case signal == syscallStop && t.hasPrinted(), signal == 0 && t.oneThread:
			return errRoundOver
		case signal == unix.SIGTRAP && t.pc() == pc && t.sp() > floor:
			return nil
		case signal == syscallStop, signal == unix.SIGTRAP:
			signal = 0
		}
	}
}

func (t *tracee) setDebugRegister(number uintptr, value target.Addr) error {
	const first = 848 // offsetof(struct user, u_debugreg)
	_, err := unix.PtracePokeUser(t.tid, first+number*target.WordSize, binary.LittleEndian.AppendUint64(nil, uint64(value)))
	return err
}

func (t *tracee) pc() target.Addr { return target.Addr(t.regs.Rip) }
func (t *tracee) sp() target.Addr { return target.Addr(t.regs.Rsp) }

// bytes reads memory. What cannot be read is zero.
func (t *tracee) bytes(addr target.Addr, count int) []byte {
	data := make([]byte, count)
	_ = t.ReadAt(data, addr)
	return data
}

func (t *tracee) word(addr target.Addr) target.Addr {
	return target.Addr(binary.LittleEndian.Uint64(t.bytes(addr, target.WordSize)))
}

func (t *tracee) registers() target.Registers {
	gregs, _ := binary.Append(nil, binary.LittleEndian, &t.regs)
	return t.Arch().KernelRegisters(gregs)
}

// holds reports whether a general register has the value.
func (t *tracee) holds(value target.Addr) bool {
	r := &t.regs
	for _, held := range [...]uint64{r.Rax, r.Rbx, r.Rcx, r.Rdx, r.Rsi, r.Rdi, r.Rbp, r.R8, r.R9, r.R10, r.R11, r.R12, r.R13, r.R14, r.R15} {
		if target.Addr(held) == value {
			return true
		}
	}
	return false
}
