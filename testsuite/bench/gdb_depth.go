package main

func init() { register("gdb-depth", benchDepth) }

// benchDepth shows that the innermost frames cost the same however many lie beyond them.
func benchDepth(w *workspace) ([]comparison, error) {
	const shallow = 10
	const noise = 1.2
	native, err := w.nativeRecursion()
	if err != nil {
		return nil, err
	}
	flat := func(what string, program recursion, deep int, command, text string) comparison {
		return comparison{
			what: what, against: "the same, 10 deep",
			ours: w.pluginBacktrace(program(deep), command, text, 1),
			peer: w.pluginBacktrace(program(shallow), command, text, 1),
			goal: atMostTimes(noise), brief: true,
		}
	}
	return []comparison{
		flat("bt 5, 100,000 native frames deep", native, 100_000, "bt 5", " down ("),
		// The first five are the engine's C++ and its exit frames; ten reach named ones.
		flat("bt 5, 10,000 Ion frames deep", ionRecursion, 10_000, "bt 5", "<<"),
		flat("bt 10, 10,000 Ion frames deep", ionRecursion, 10_000, "bt 10", " down [ion]"),
	}, nil
}
