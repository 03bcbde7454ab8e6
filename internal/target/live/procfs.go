package live

import (
	"os"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// procDir returns a thread's folder. /proc lists only main threads, but has
// one for each, and only there has it map_files.
func procDir(tid int) target.ProcDir { return target.ProcDir("/proc/" + strconv.Itoa(tid)) }

func procPath(tid int, name string) string { return string(procDir(tid)) + "/" + name }

// procLine returns the text of a one-line file, or nothing if it cannot be read.
func procLine(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSuffix(string(text), "\n")
}

func threadName(tid int) string { return procLine(procPath(tid, "comm")) }

// threadIDs lists the threads from oldest to newest, so the main one is first.
// A process that has gone has none.
func threadIDs(pid int) []int {
	dir, err := os.Open(procPath(pid, "task"))
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	tids := make([]int, len(names))
	for i, name := range names {
		tids[i], _ = strconv.Atoi(name)
	}
	return tids
}

// A status holds the fields of a thread's "status" file.
type status map[string]string

func readStatus(tid int) (status, error) {
	text, err := os.ReadFile(procPath(tid, "status"))
	fields := status{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, ":")
		fields[key] = strings.TrimSpace(value)
	}
	return fields, err
}

func (s status) number(key string) int {
	n, _ := strconv.Atoi(s[key])
	return n
}

func (s status) zombie() bool          { return strings.HasPrefix(s["State"], "Z") }
func (s status) uninterruptible() bool { return strings.HasPrefix(s["State"], "D") }

// alive reports whether the thread has an address space, which it gives up
// early in its exit. A kernel thread never has one.
func (s status) alive() bool { return s["VmSize"] != "" }

func isAlive(tid int) bool {
	task, _ := readStatus(tid)
	return task.alive()
}

// sleepingRegisters returns the two registers that the kernel shows for a
// thread that is blocked in it, or none.
func sleepingRegisters(arch *target.Arch, tid int) (regs target.Registers) {
	// "running", or the system call and its arguments, then sp and pc.
	fields := strings.Fields(procLine(procPath(tid, "syscall")))
	if len(fields) < 3 {
		return regs
	}
	for i, reg := range []target.Reg{arch.SP, arch.PC} {
		if value, err := strconv.ParseUint(fields[len(fields)-2+i], 0, 64); err == nil && value != 0 {
			regs.Set(reg, target.Addr(value))
		}
	}
	return regs
}
