package main

import "errors"

func init() { register("core-scaling", benchScaling) }

// benchScaling shows that the cost follows the number of frames, and not the size of the core.
func benchScaling(w *workspace) ([]comparison, error) {
	const depth, heapMB = 20_000, 512
	const noise = 1.2
	_, base, baseErr := w.deepCore(depth, 0)
	_, deeper, deeperErr := w.deepCore(10*depth, 0)
	_, larger, largerErr := w.deepCore(depth, heapMB)
	return []comparison{
		{what: "core, 200,000 frames", against: "20,000 frames", ours: deeper, peer: base, goal: atMostTimes(10)},
		{what: "core, 512 MB of heap", against: "no heap", ours: larger, peer: base, goal: atMostTimes(noise), brief: true},
	}, errors.Join(baseErr, deeperErr, largerErr)
}
