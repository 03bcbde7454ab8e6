package main

func init() { register("core-deep", benchDeepCore) }

func benchDeepCore(w *workspace) ([]comparison, error) {
	const depth = 50_000
	core, ours, err := w.deepCore(depth, 0)
	if err != nil {
		return nil, err
	}
	peer := wantCounts{"`down\\(.* at deep\\.c:10\\b": depth}
	return []comparison{{
		what: "core, 50,000 frames", against: "lldb",
		ours: ours,
		peer: w.wholeProcess("", peer.check, "lldb", "--no-lldbinit", "--batch", "--core", core, "--one-line", "bt all", "deep"),
		goal: timesFaster(30).underMB(100),
	}}, nil
}
