package target

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// statTick is the unit of the times in "stat": USER_HZ is 100 on every architecture of ours.
const statTick = 10 * time.Millisecond

// An Identity tells a process from others that had its id. What is unknown is zero.
type Identity struct {
	// PID is the id by which the process knows itself, also in a container.
	// A core has the id by which its writer knew the process.
	PID     int
	Started time.Time
	// Forked means that it has made no exec since then.
	Forked bool
	// Dir is set for a live process on this machine.
	Dir ProcDir
	// Loader is the dynamic loader's address, and Heap one in the heap. They are set by a
	// process that tells of itself, since Dir gives them only to its debuggers.
	Loader, Heap Addr
}

// IdentityOf asks a process that has an Identity method.
func IdentityOf(process Process) Identity {
	if known, ok := process.(interface{ Identity() Identity }); ok {
		return known.Identity()
	}
	return Identity{}
}

// Identity reads the identity of the process.
func (d ProcDir) Identity() Identity {
	const flagsField, forkedWithoutExec = 6, 0x40 // PF_FORKNOEXEC
	id := Identity{Dir: d, Started: d.started()}
	id.Forked = d.statNumber(flagsField)&forkedWithoutExec != 0
	status, _ := d.read("status")
	for line := range strings.Lines(string(status)) {
		// NStgid comes second, and ends with the id in the innermost namespace.
		if fields := strings.Fields(line); len(fields) > 1 && (fields[0] == "Tgid:" || fields[0] == "NStgid:") {
			id.PID, _ = strconv.Atoi(fields[len(fields)-1])
		}
	}
	return id
}

// stat returns the fields of "stat" that follow the command's name.
func (d ProcDir) stat() []string {
	stat, _ := d.read("stat")
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

func (d ProcDir) statNumber(field int) (number uint64) {
	if fields := d.stat(); field < len(fields) {
		number, _ = strconv.ParseUint(fields[field], 10, 64)
	}
	return number
}

// HeapStart returns where the heap that brk extends begins, or zero.
func (d ProcDir) HeapStart() Addr {
	const firstBreakField = 44
	return Addr(d.statNumber(firstBreakField))
}

// LaterThreadStarted returns when one of the threads but the first started, or the zero
// time. An exec ends all such threads, so the last one came before that.
func (d ProcDir) LaterThreadStarted() time.Time {
	tasks, err := d.open("task")
	if err != nil {
		return time.Time{}
	}
	defer tasks.Close()
	// They are listed in the order in which they were made.
	if ids, _ := tasks.Readdirnames(2); len(ids) == 2 {
		if started := (d + ProcDir("/task/"+ids[1])).started(); !started.IsZero() {
			return started.Add(statTick)
		}
	}
	return time.Time{}
}

// IsStarting reports whether a stopped process has the stack pointer that an exec gave it.
func (d ProcDir) IsStarting() bool {
	const firstSPField = 25
	text, _ := d.read("syscall")
	call, fields := strings.Fields(string(text)), d.stat()
	if len(call) < 2 || len(fields) <= firstSPField {
		return false
	}
	sp, err := strconv.ParseUint(call[len(call)-2], 0, 64) // it ends with sp and pc
	return err == nil && strconv.FormatUint(sp, 10) == fields[firstSPField]
}

func (d ProcDir) started() time.Time {
	const startField = 19
	fields := d.stat()
	// The time is taken first, so that a delay here makes the start early, not late.
	now := time.Now()
	var uptime unix.Timespec
	if len(fields) <= startField || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return time.Time{}
	}
	ticks, _ := strconv.Atoi(fields[startField])
	return now.Add(time.Duration(ticks)*statTick - time.Duration(uptime.Nano()))
}
