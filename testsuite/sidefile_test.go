package testsuite

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
)

func TestGDBSideFiles(t *testing.T) { runScriptsWithORC(t, "sidefile") }

// The scripts of this topic have more commands:
//
//	perfmap VAR
//		Set $VAR to the path of the perf map of the launched process, or else of gdb's,
//		which is removed at the end.
//	needroot
//		Skip the script unless it can act as other users.
//	contain VAR PROGRAM...
//		Start the program as process 1 of a container with its own /tmp, wait for
//		its first line, and set $VAR to its id outside.
func init() {
	commands["perfmap"] = (*script).perfMap
	commands["needroot"] = func(s *script, _ []string) {
		if os.Geteuid() != 0 {
			s.t.Skip("only root can act as other users")
		}
	}
	commands["contain"] = (*script).contain
}

func (s *script) perfMap(args []string) {
	s.usage(len(args) == 1, "perfmap VAR")
	pid := s.Getenv("PID")
	if s.launched == nil {
		pid = strconv.Itoa(s.gdb.pid())
	}
	path := fmt.Sprintf("/tmp/perf-%s.map", pid)
	s.Defer(func() { os.Remove(path) })
	s.Setenv(args[0], path)
}

func (s *script) contain(args []string) {
	s.usage(len(args) > 1, "contain VAR PROGRAM...")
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
		s.t.Skip("this machine does not allow containers: ", err)
	}
	s.Defer(func() {
		cmd.Process.Kill()
		cmd.Wait()
	})
	lines := bufio.NewScanner(pipe)
	if !lines.Scan() {
		s.t.Skip("this machine does not allow mounts in containers")
	}
	if !lines.Scan() {
		s.Fatalf("%s printed nothing", args[1])
	}
	s.Setenv(args[0], strconv.Itoa(cmd.Process.Pid))
}
