package spidermonkey

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestVersionsXPCShell(t *testing.T) { runScriptsOnFirefoxes(t, "xpcshell") }
func TestVersionsFirefox(t *testing.T)  { runScriptsOnFirefoxes(t, "firefox") }

func TestVersionsUnknownVersion(t *testing.T) {
	runScriptsOnVersions(t, "unknown_version", "128", "157")
}

// The commands for scripts that have a $FIREFOX:
//
//	xpcshell [VAR=VALUE...] FILE
//		Start gdb on Firefox as a JavaScript shell of one process, to run the file.
//	browse PAGE
//		Show a local page in a headless Firefox with a fresh profile and no network.
//		Once it prints with dump, attach gdb to the process that runs it.
func init() {
	harness.Commands["xpcshell"] = xpcshell
	harness.Commands["browse"] = browse
}

// runScriptsOnFirefoxes runs a topic once for each Firefox that has a table.
func runScriptsOnFirefoxes(t *testing.T, topic string) {
	runScriptsOnVersions(t, topic, "115", "140", "esr")
}

// runScriptsOnVersions sets $FIREFOX to Debian's ("esr") or to one from conda-forge.
func runScriptsOnVersions(t *testing.T, topic string, versions ...string) {
	t.Parallel()
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			path := sampler.Firefox(version)
			skip.Without(t, path)
			harness.Run(t, topic, "FIREFOX="+path)
		})
	}
}

// In some stripped builds gdb takes main for a part of _start, and would stop there.
var pastEntry = []string{"-iex", "set backtrace past-entry on"}

func xpcshell(s *harness.Script, args []string) {
	s.Usage(len(args) > 0, "xpcshell [VAR=VALUE...] FILE")
	vars, file := args[:len(args)-1], args[len(args)-1]
	s.StartGDB(slices.Concat(vars, pastEntry,
		[]string{"--args", s.Getenv("FIREFOX"), "-xpcshell", "-f", harness.Program("xpcshell.js"), file}))
}

func browse(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "browse PAGE")
	const logFile = "browser.log"
	home, profile := s.MkAbs("."), s.MkAbs("profile")
	s.Check(os.Mkdir(profile, 0o700))
	s.Check(os.Symlink(harness.Program("offline_prefs.js"), filepath.Join(profile, "user.js")))
	log, err := os.Create(s.MkAbs(logFile))
	s.Check(err)
	defer log.Close()
	library, err := harness.DebuggeeLibrary()
	s.Check(err)

	browser := exec.Command(s.Getenv("FIREFOX"), "--headless", "--offline", "--no-remote", "--profile", profile, "file://"+s.MkAbs(args[0]))
	browser.Env = []string{"HOME=" + home, "TMPDIR=" + s.Getenv("TMPDIR"), "LD_PRELOAD=" + library, "MOZ_CRASHREPORTER_DISABLE=1"}
	browser.Stdout, browser.Stderr = log, log
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.Check(browser.Start())
	s.Defer(func() {
		syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		browser.Wait()
	})
	s.WaitFor("the page to print", func() bool {
		if state, _ := s.ProcessStat(browser.Process.Pid); state == "Z" {
			s.Fatalf("the browser has ended:\n%s", s.ReadFile(logFile))
		}
		return strings.Contains(s.ReadFile(logFile), "@file://")
	})
	content := descendantNamed(browser.Process.Pid, "file:// Content")
	if content == 0 {
		s.Fatalf("the browser has no process for local files")
	}
	// The sandbox traps some system calls, and the browser's handler answers them.
	s.StartGDB(slices.Concat(pastEntry, []string{"-iex", "handle SIGSYS nostop noprint", "-p", strconv.Itoa(content)}))
}

// descendantNamed returns the id of a process under pid that has this name, or 0.
func descendantNamed(pid int, name string) int {
	if comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(comm) == name+"\n" {
		return pid
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for _, field := range strings.Fields(string(children)) {
			child, _ := strconv.Atoi(field)
			if found := descendantNamed(child, name); found != 0 {
				return found
			}
		}
	}
	return 0
}
