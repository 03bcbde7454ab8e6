package registered

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestGDBSideFiles(t *testing.T) { runScriptsWithORC(t, "sidefile") }

// Its scripts have one command of their own:
//
//	contain VAR PROGRAM...
//		Start the program as process 1 of a container with its own /tmp, wait for
//		its first line, and set $VAR to its id outside.
func init() { harness.Commands["contain"] = contain }

func contain(s *harness.Script, args []string) {
	s.Usage(len(args) > 1, "contain VAR PROGRAM...")
	cmd := exec.Command("sh", append([]string{"-c", `mount -t tmpfs none /tmp && echo && exec "$@"`, "sh"}, args[1:]...)...)
	cmd.Dir = s.MkAbs(".")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	pipe, err := cmd.StdoutPipe()
	s.Check(err)
	if err := cmd.Start(); err != nil {
		skip.Unable(s.T, "this machine does not allow containers: ", err)
	}
	s.Defer(func() {
		cmd.Process.Kill()
		cmd.Wait()
	})
	lines := bufio.NewScanner(pipe)
	if !lines.Scan() {
		skip.Unable(s.T, "this machine does not allow mounts in containers")
	}
	if !lines.Scan() {
		s.Fatalf("%s printed nothing", args[1])
	}
	s.Setenv(args[0], strconv.Itoa(cmd.Process.Pid))
}
