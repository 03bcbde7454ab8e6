package main

func init() { register("gdb-jit", benchJITFrames) }

// benchJITFrames compares stacks of equally many machine frames. Stock gdb cannot walk the JIT's.
func benchJITFrames(w *workspace) ([]comparison, error) {
	const frames = 10_000
	native, err := w.nativeRecursion()
	if err != nil {
		return nil, err
	}
	tier := func(what string, program []string, text string, count int) comparison {
		return comparison{
			what: what, against: "stock gdb, native frames",
			ours: w.pluginBacktrace(program, "bt", text, count),
			peer: w.stockBacktrace(native, frames),
			goal: atMostTimes(2),
		}
	}
	return []comparison{
		tier("bt, 10,000 Ion frames", ionRecursion(frames), " down [ion]", frames),
		// Each Baseline call goes through a stub, which has a frame of its own.
		tier("bt, 10,000 Baseline and stub frames", baselineRecursion(frames/2), " down [baseline]", frames/2),
	}, nil
}
