package hotspot

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A threadDump is what jstack -l says.
type threadDump struct {
	// threads are Java's, by the kernel's id.
	threads map[int]*dumpedThread
	// cycles leave out those that a time-out will break, which jstack calls deadlocks too.
	cycles []string
}

type dumpedThread struct {
	name string
	// object is what it waits on, and wantsLock means that this may have an owner.
	object    uint64
	class     string
	wantsLock bool
	owner     string
}

var (
	dumpHeading = regexp.MustCompile(`^"(.*)" #\d+ .* nid=(\w+) `)
	dumpLock    = regexp.MustCompile(`^\t- ?([a-z ()-]*?) +<(0x\w+)> \(a (.*)\)$`)
	dumpHeldBy  = regexp.MustCompile(`(?m)^"(.*)":\n  waiting .*\n  which is held by "(.*)"$`)
)

func jstack(t *testing.T, home string, pid int) threadDump {
	t.Cleanup(func() { os.Remove(fmt.Sprint("/tmp/.java_pid", pid)) })
	cmd := exec.Command(home+"/bin/jstack", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-l", strconv.Itoa(pid))
	cmd.Env = append(cmd.Environ(), "LC_ALL=C.UTF-8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("jstack: %v\n%s", err, out)
	}
	stacks, deadlocks, _ := strings.Cut(string(out), "Found one Java-level deadlock")
	dump, owners, timed := threadDump{threads: map[int]*dumpedThread{}}, map[uint64]string{}, map[string]bool{}
	thread := new(dumpedThread)
	for line := range strings.SplitSeq(stacks, "\n") {
		if heading := dumpHeading.FindStringSubmatch(line); heading != nil {
			id, _ := strconv.ParseInt(heading[2], 0, 0)
			thread = &dumpedThread{name: heading[1]}
			dump.threads[int(id)] = thread
		} else if strings.Contains(line, "State: TIMED_WAITING") {
			timed[thread.name] = true
		} else if lock := dumpLock.FindStringSubmatch(line); lock != nil {
			object, _ := strconv.ParseUint(lock[2], 0, 64)
			if lock[1] != "locked" && lock[1] != "" {
				thread.object, thread.class, thread.wantsLock = object, lock[3], lock[1] != "waiting on"
			} else if object != thread.object { // a thread in Object.wait is still said to have locked it
				owners[object] = thread.name
			}
		}
	}
	for _, thread := range dump.threads {
		if thread.wantsLock {
			thread.owner = owners[thread.object]
		}
	}
	next := map[string]string{}
	for _, edge := range dumpHeldBy.FindAllStringSubmatch(deadlocks, -1) {
		if !timed[edge[1]] {
			next[edge[1]] = edge[2]
		}
	}
	// jstack also lists the threads that lead into a cycle.
	for start := range next {
		path := []string{start}
		for at := next[start]; at != "" && !slices.Contains(path, at); at = next[at] {
			path = append(path, at)
		}
		if cycle := cycleOf(path); next[path[len(path)-1]] == start && !slices.Contains(dump.cycles, cycle) {
			dump.cycles = append(dump.cycles, cycle)
		}
	}
	slices.Sort(dump.cycles)
	return dump
}

// cycleOf gives the same text wherever a cycle starts.
func cycleOf(names []string) string {
	first := slices.Index(names, slices.Min(names))
	return strings.Join(slices.Concat(names[first:], names[:first]), " -> ")
}

// check leaves addresses out if objects may have moved. It allows for the cycles that jstack cannot see.
func (d threadDump) check(t *testing.T, got lockReport, mayMove bool) {
	t.Helper()
	for id, want := range d.threads {
		thread := got.find(id, false)
		if thread.Label != want.name {
			t.Errorf("thread %d is named %q, but %q by jstack", id, thread.Label, want.name)
		}
		if want.object == 0 {
			continue
		}
		if class := thread.lockClass(); class != want.class || !mayMove && !slices.Equal(thread.Objects, []string{fmt.Sprintf("%#x", want.object)}) {
			t.Errorf("%q waits on %v (%s), but on %#x (%s) by jstack", want.name, thread.Objects, class, want.object, want.class)
		}
		if owner := got.ownerOf(thread); owner != want.owner && !strings.HasSuffix(thread.Reason, "join") {
			t.Errorf("%q waits for %q, but for %q by jstack", want.name, owner, want.owner)
		}
	}
	for _, cycle := range d.cycles {
		if !slices.Contains(got.cycles(), cycle) {
			t.Errorf("jstack's deadlock %q is not among %q", cycle, got.cycles())
		}
	}
}
