package main

func init() { register("gdb-all", benchAllThreads) }

func benchAllThreads(w *workspace) ([]comparison, error) {
	if err := w.compile("threads"); err != nil {
		return nil, err
	}
	program := []string{"./threads"}
	const text, calls = "threads.c:26\n", threadCount * threadDepth
	return []comparison{{
		what: "jitbt bt --all, 64 threads of 200 frames", against: "thread apply all bt",
		ours: w.pluginBacktrace(program, "jitbt bt --all", text, calls),
		peer: w.inGDB(session{program: program, setup: []string{"run"}, timed: []string{"thread apply all bt"}, text: text, count: calls}),
		goal: timesFaster(20),
	}}, nil
}
