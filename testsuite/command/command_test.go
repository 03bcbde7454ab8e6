// Package command tests the jitbt command on processes, cores and files.
package command

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestCommand(t *testing.T) { harness.Run(t, "usage") }

func TestAsleep(t *testing.T) { harness.Run(t, "asleep") }

// One command of their own:
//
//	sampling
//		Require that perf events may sample the kernel.
func init() { harness.Commands["sampling"] = sampling }

func sampling(s *harness.Script, _ []string) {
	attr := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Size: unix.PERF_ATTR_SIZE_VER0, Bits: unix.PerfBitDisabled}
	fd, err := unix.PerfEventOpen(&attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		skip.Unable(s.T, "this machine does not allow perf events in the kernel: ", err)
	}
	unix.Close(fd)
}
