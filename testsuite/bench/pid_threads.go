package main

import (
	"path/filepath"
	"strconv"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() {
	register("pid-threads", benchSleepers)
	register("pid-green", benchParked)
}

func benchSleepers(w *workspace) ([]comparison, error) {
	const threads = 4000
	if _, err := w.run("gcc", "-O0", "-pthread", "-o", "sleepers", "programs/sleepers.c"); err != nil {
		return nil, err
	}
	s, err := w.startServer(filepath.Join(w.dir, "sleepers"), strconv.Itoa(threads))
	if err != nil {
		return nil, err
	}
	ours := w.wholeProcess("", wantCounts{` in wait_for_ever \(`: threads, ` in main \(`: 1}.check, w.jitbt(), "pid", s.pid, "--full")
	peer := w.wholeProcess("", wantCounts{` wait_for_ever$`: threads}.check, "eu-stack", "-p", s.pid)
	return []comparison{
		{what: "pid, 4,000 sleeping threads", against: "eu-stack -p", ours: ours, peer: peer, goal: atMostTimes(1)},
		{what: "pause, 4,000 sleeping threads", against: "eu-stack -p", ours: s.pauseDuring(ours), peer: s.pauseDuring(peer), goal: pauseUnder(20 * time.Millisecond)},
	}, nil
}

// benchParked gives jcmd the easier job, as it reads each thread at another moment.
func benchParked(w *workspace) ([]comparison, error) {
	const threads = 100_000
	bin := sampler.JDK("21") + "/bin/"
	if _, err := w.run(bin+"javac", "-d", ".", "programs/Parked.java"); err != nil {
		return nil, err
	}
	s, err := w.startServer(bin+"java", "-cp", w.dir, "Parked", strconv.Itoa(threads))
	if err != nil {
		return nil, err
	}
	dump := filepath.Join(w.dir, "threads.txt")
	ours := w.wholeProcess("", wantCounts{`"worker-\d+"`: threads}.check, w.jitbt(), "pid", s.pid, "--green")
	peer := w.wholeProcess("", wantCounts{`^Created `: 1}.check, bin+"jcmd", s.pid, "Thread.dump_to_file", "-overwrite", dump)
	return []comparison{{
		what: "pause, 100,000 parked virtual threads", against: "jcmd Thread.dump_to_file",
		ours: s.pauseDuring(ours), peer: s.pauseDuring(peer), goal: pauseUnder(200 * time.Millisecond),
	}}, nil
}
