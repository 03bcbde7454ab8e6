package live

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// refusal turns the kernel's error about a thread into its cause and cure.
func refusal(tid int, err error) error {
	task, statusErr := readStatus(tid)
	switch {
	case errors.Is(statusErr, fs.ErrNotExist), errors.Is(statusErr, unix.ESRCH):
		if tid > 0 && unix.Kill(tid, 0) == unix.EPERM {
			return fmt.Errorf("process %d belongs to another user, and /proc hides it: use sudo", tid)
		}
		return fmt.Errorf("no process has the id %d: it may have ended, or the id may be from another pid namespace; check it with ps", tid)
	case statusErr != nil:
		return fmt.Errorf("cannot attach to process %d: %w; try sudo", tid, statusErr)
	}
	self, _ := readStatus(os.Getpid())
	facts := circumstances{task: task, self: self, yamaScope: procLine("/proc/sys/kernel/yama/ptrace_scope")}
	if info, err := os.Stat(procPath(tid, "mem")); err == nil {
		facts.undumpable = int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid()
	}
	return fmt.Errorf("cannot attach to process %s: %s", task.get("Tgid"), facts.explain(err))
}

// circumstances are what the kernel weighs when one process would trace another.
type circumstances struct {
	task, self status
	yamaScope  string // empty without Yama
	undumpable bool   // the kernel has given the files in /proc to root
}

func (c circumstances) explain(err error) string {
	denied := errors.Is(err, fs.ErrPermission)
	privileged := c.self.capabilities("CapEff")&(1<<unix.CAP_SYS_PTRACE) != 0
	switch {
	case c.task.get("Kthread") == "1":
		return "it is a kernel thread, whose only stack is in " + procPath(c.task.number("Pid"), "stack")
	case c.task.zombie() && c.task.number("Threads") <= 1:
		return fmt.Sprintf("it has ended, and is a zombie until its parent, process %s, waits for it; look for a core instead", c.task.get("PPid"))
	case !c.task.alive() && !c.task.zombie():
		return "it has no memory, so it is exiting or is a kernel thread"
	case !denied && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH)):
		return "it has ended"
	case !denied:
		return err.Error()
	case c.task.number("TracerPid") != 0:
		tracer, _ := readStatus(c.task.number("TracerPid"))
		return fmt.Sprintf("process %s (%q) already traces it; detach that first, or if it is gdb, use jitbt bt there", tracer.get("Tgid"), tracer.get("Name"))
	case c.yamaScope == "3":
		return "kernel.yama.ptrace_scope is 3, which forbids all tracing until the next boot; use a core instead"
	case privileged:
		return "the kernel refuses in spite of CAP_SYS_PTRACE; look for a seccomp, SELinux or AppArmor rule, or run jitbt outside this container"
	case c.self.capabilities("CapBnd")&(1<<unix.CAP_SYS_PTRACE) == 0:
		return "this container or service lacks CAP_SYS_PTRACE; grant it (docker run --cap-add=SYS_PTRACE), or run jitbt on the host"
	case !c.sameOwner("Uid"):
		return fmt.Sprintf("it belongs to another user (uid %s); run jitbt as that user, or use sudo", c.task.ids("Uid")[1])
	case !c.sameOwner("Gid"):
		return fmt.Sprintf("it runs in another group (gid %s); use sudo", c.task.ids("Gid")[1])
	case c.undumpable:
		return "it is not dumpable, as after a change of user or PR_SET_DUMPABLE; use sudo"
	case c.yamaScope == "1", c.yamaScope == "2":
		return fmt.Sprintf("kernel.yama.ptrace_scope is %s; use sudo, or allow it with: sudo sysctl kernel.yama.ptrace_scope=0", c.yamaScope)
	}
	return "permission denied; use sudo, or in a container grant CAP_SYS_PTRACE"
}

// sameOwner reports whether all of the thread's user or group ids are our real one.
func (c circumstances) sameOwner(key string) bool {
	ours := c.self.ids(key)[0]
	theirs := c.task.ids(key)
	return !slices.ContainsFunc(theirs[:], func(id string) bool { return id != ours })
}

// ids returns the real, effective and saved ids under "Uid" or "Gid".
func (s status) ids(key string) (ids [3]string) {
	copy(ids[:], strings.Fields(s.get(key)))
	return ids
}

func (s status) capabilities(key string) uint64 {
	set, _ := strconv.ParseUint(s.get(key), 16, 64)
	return set
}
