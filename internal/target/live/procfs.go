package live

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// procDir returns a thread's folder. /proc lists only main threads, but has
// one for each, and only there has it map_files.
func procDir(tid int) target.ProcDir { return target.ProcDir("/proc/" + strconv.Itoa(tid)) }

func procPath(tid int, name string) string { return string(procDir(tid)) + "/" + name }

// procLine returns the text of a one-line file, or nothing if it cannot be read.
func procLine(path string) string {
	text, _ := readProcFile(path)
	return strings.TrimSuffix(text, "\n")
}

// readProcFile makes four system calls where os.ReadFile makes eleven. Each thread has a dozen files read.
func readProcFile(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", &os.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var text strings.Builder
	var buffer [4096]byte
	for {
		switch n, err := unix.Read(fd, buffer[:]); {
		case err == unix.EINTR:
		case err != nil:
			return "", &os.PathError{Op: "read", Path: path, Err: err}
		case n == 0:
			return text.String(), nil
		default:
			text.Write(buffer[:n])
		}
	}
}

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

// A status is the text of a file with a "key: value" on each line, such as a thread's "status".
type status string

func readStatus(tid int) (status, error) { return readFields(procPath(tid, "status")) }

func readFields(path string) (status, error) {
	text, err := readProcFile(path)
	return status("\n" + text), err
}

func (s status) get(key string) string {
	_, rest, _ := strings.Cut(string(s), "\n"+key+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func (s status) number(key string) int {
	n, _ := strconv.Atoi(s.get(key))
	return n
}

func (s status) zombie() bool          { return strings.HasPrefix(s.get("State"), "Z") }
func (s status) uninterruptible() bool { return strings.HasPrefix(s.get("State"), "D") }

// alive reports whether the thread has an address space, which it gives up
// early in its exit. A kernel thread never has one.
func (s status) alive() bool { return s.get("VmSize") != "" }

func isAlive(tid int) bool {
	task, _ := readStatus(tid)
	return task.alive()
}
