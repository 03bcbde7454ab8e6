package target

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// An Identity tells a process from others that had its id. What is unknown is zero.
type Identity struct {
	// PID is the id by which the process knows itself, also in a container.
	// A core has the id by which its writer knew the process.
	PID     int
	Started time.Time
	// Dir is set for a live process on this machine.
	Dir ProcDir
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
	id := Identity{Dir: d, Started: d.started()}
	status, _ := os.ReadFile(string(d) + "/status")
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
	stat, _ := os.ReadFile(string(d) + "/stat")
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

// IsStarting reports whether a stopped process has the stack pointer that an exec gave it.
func (d ProcDir) IsStarting() bool {
	const firstSPField = 25
	text, _ := os.ReadFile(string(d) + "/syscall")
	call, fields := strings.Fields(string(text)), d.stat()
	if len(call) < 2 || len(fields) <= firstSPField {
		return false
	}
	sp, err := strconv.ParseUint(call[len(call)-2], 0, 64) // it ends with sp and pc
	return err == nil && strconv.FormatUint(sp, 10) == fields[firstSPField]
}

func (d ProcDir) started() time.Time {
	const startField = 19
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture of ours
	fields := d.stat()
	// The time is taken first, so that a delay here makes the start early, not late.
	now := time.Now()
	var uptime unix.Timespec
	if len(fields) <= startField || unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) != nil {
		return time.Time{}
	}
	ticks, _ := strconv.Atoi(fields[startField])
	return now.Add(time.Duration(ticks)*tick - time.Duration(uptime.Nano()))
}
