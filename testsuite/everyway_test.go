package testsuite

import (
	"slices"
	"strconv"
)

func init() { commands["everyway"] = (*script).everyWay }

// everyWay compares the selected thread alone, since the others run on for a
// moment when gdb lets go.
func (s *script) everyWay(flags []string) {
	g := s.gdb
	id := g.threadID()
	want := parseJSON(s, g.run("jitbt bt --json"))[0]
	checkView(s, "bt", g.backtrace("bt").Frames, want.Frames)
	status := 0
	if !want.Complete {
		status = 1
	}
	view := func(args ...string) []frame {
		out, _ := s.runJitbt(status, slices.Concat(args, flags, []string{"--json", "--thread", strconv.Itoa(id)}))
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
	g.saveCore()
	dead, live := view("core", gcoreFile), view("pid", strconv.Itoa(s.detachStopped(g)))
	// These two read the same debug files, so even their native names must agree.
	if !slices.Equal(dead, live) {
		s.Fatalf("jitbt core shows\n%sbut jitbt pid shows\n%s", listFrames(dead), listFrames(live))
	}
	s.waitUntilStopped(g.stopped)
}
