package main

func init() { register("core-threads", benchManyThreads) }

func benchManyThreads(w *workspace) ([]comparison, error) {
	core, err := w.core("threads")
	if err != nil {
		return nil, err
	}
	const calls = threadCount * threadDepth
	// The compiler inlines park.
	ours := wantCounts{` in [a-d] \(\) at .*threads\.c:26$`: calls, ` in park \(\) at .*threads\.c:14$`: threadCount}
	peer := wantCounts{` [a-d]\n +.*threads\.c:26\b`: calls, ` park\n +.*threads\.c:14\b`: threadCount}
	return []comparison{{
		what: "core, 64 threads of 200 frames", against: "eu-stack -n 0 -s -i",
		ours: w.wholeProcess("", ours.check, w.jitbt(), "core", core, "--full"),
		peer: w.wholeProcess("", peer.check, "eu-stack", "-n", "0", "-s", "-i", "--core", core, "--executable", "threads"),
		goal: timesFaster(8).underMB(100),
	}}, nil
}
