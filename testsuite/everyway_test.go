package testsuite

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

func init() { commands["everyway"] = (*script).everyWay }

// everyWay compares the selected thread alone, since the others run on for a
// moment when gdb lets go.
func (s *script) everyWay(flags []string) {
	flags, kernel := cutFlag(flags, "-kernelcore")
	g := s.gdb
	id := g.threadID()
	want := parseJSON(s, g.run("jitbt bt --json"))[0]
	checkView(s, "bt", g.backtrace("bt").Frames, want.Frames)
	status := 0
	if !want.Complete {
		status = 1
	}
	view := func(args ...string) []frame {
		out, _ := s.runJitbt(status, slices.Concat(args, flags, []string{"--values", "--json", "--thread", strconv.Itoa(id)}))
		got := parseJSON(s, out)[0]
		if got.ID != id || got.Complete != want.Complete ||
			!slices.EqualFunc(foldNativeInlines(got.Frames), foldNativeInlines(want.Frames), sameCall) {
			s.Fatalf("jitbt %s shows thread %d as\n%s%s\nbut gdb shows thread %d as\n%s%s",
				args[0], got.ID, listFrames(got.Frames), got.Stop, id, listFrames(want.Frames), want.Stop)
		}
		return got.Frames
	}
	if g.core != "" {
		view("core", g.core)
		return
	}
	if !kernel {
		g.saveCore()
	}
	live := view("pid", strconv.Itoa(s.detachStopped(g)))
	s.waitUntilStopped(g.stopped)
	if kernel {
		s.abortStopped(g.stopped, id)
	}
	dead := view("core", gcoreFile)
	// These two read the same debug files, so even their native names must agree.
	if !slices.Equal(dead, live) {
		s.Fatalf("jitbt core shows\n%sbut jitbt pid shows\n%s", listFrames(dead), listFrames(live))
	}
}

// abortStopped has the kernel dump a process that gdb has let go of, where gcore would.
func (s *script) abortStopped(pid, thread int) {
	s.Check(unix.Prlimit(pid, unix.RLIMIT_CORE, coreLimit(s.t), nil))
	handle, err := unix.PidfdOpen(pid, 0)
	s.Check(err)
	defer unix.Close(handle)
	s.Check(unix.Tgkill(pid, thread, unix.SIGABRT))
	s.Check(unix.Kill(pid, unix.SIGCONT))
	s.waitFor("the process to end", func() bool {
		ended, _ := unix.Poll([]unix.PollFd{{Fd: int32(handle), Events: unix.POLLIN}}, 0)
		return ended > 0
	})
	s.Check(os.Rename(onlyCore(s, s.MkAbs(".")), s.MkAbs(gcoreFile)))
}
