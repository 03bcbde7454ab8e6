package harness

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

func init() { Commands["everyway"] = (*Script).everyWay }

// everyWay compares the selected thread alone, since the others run on for a
// moment when gdb lets go.
func (s *Script) everyWay(flags []string) {
	flags, kernel := CutFlag(flags, "-kernelcore")
	g := s.GDB
	id := g.ThreadID()
	want := ParseJSON(s, g.Run("jitbt bt --json"))[0]
	CheckView(s, "bt", g.Backtrace("bt").Frames, want.Frames)
	status := 0
	if !want.Complete {
		status = 1
	}
	view := func(args ...string) []Frame {
		out, _ := s.RunJitbt(status, slices.Concat(args, flags, []string{"--values", "--json", "--thread", strconv.Itoa(id)}))
		got := ParseJSON(s, out)[0]
		if got.ID != id || got.Complete != want.Complete || !slices.EqualFunc(got.Async, want.Async, SameCall) ||
			!slices.EqualFunc(FoldNativeInlines(got.Frames), FoldNativeInlines(want.Frames), SameCall) {
			s.Fatalf("jitbt %s shows thread %d as\n%s%s\nbut gdb shows thread %d as\n%s%s",
				args[0], got.ID, ListFrames(got.Frames), got.Stop, id, ListFrames(want.Frames), want.Stop)
		}
		return got.Frames
	}
	if g.core != "" {
		view("core", g.core)
		return
	}
	if !kernel {
		g.SaveCore()
	}
	live := view("pid", strconv.Itoa(s.detachStopped(g)))
	s.waitUntilStopped(g.stopped)
	if kernel {
		s.abortStopped(g.stopped, id)
	}
	dead := view("core", GcoreFile)
	// These two read the same debug files, so even their native names must agree.
	if !slices.Equal(dead, live) {
		s.Fatalf("jitbt core shows\n%sbut jitbt pid shows\n%s", ListFrames(dead), ListFrames(live))
	}
}

// abortStopped has the kernel dump a process that gdb has let go of, where gcore would.
func (s *Script) abortStopped(pid, thread int) {
	s.Check(unix.Prlimit(pid, unix.RLIMIT_CORE, CoreLimit(s.T), nil))
	handle, err := unix.PidfdOpen(pid, 0)
	s.Check(err)
	defer unix.Close(handle)
	s.Check(unix.Tgkill(pid, thread, unix.SIGABRT))
	s.Check(unix.Kill(pid, unix.SIGCONT))
	s.WaitFor("the process to end", func() bool {
		ended, _ := unix.Poll([]unix.PollFd{{Fd: int32(handle), Events: unix.POLLIN}}, 0)
		return ended > 0
	})
	s.Check(os.Rename(OnlyCore(s, s.MkAbs(".")), s.MkAbs(GcoreFile)))
}
