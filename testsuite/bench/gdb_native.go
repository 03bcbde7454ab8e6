package main

func init() { register("gdb-native", benchNativeFrames) }

func benchNativeFrames(w *workspace) ([]comparison, error) {
	const depth = 10_000
	native, err := w.nativeRecursion()
	if err != nil {
		return nil, err
	}
	return []comparison{{
		what: "bt, 10,000 native frames", against: "stock gdb",
		ours: w.pluginBacktrace(native(depth), "bt", " down (", depth),
		peer: w.stockBacktrace(native, depth),
		goal: atMostTimes(1.15),
	}}, nil
}
