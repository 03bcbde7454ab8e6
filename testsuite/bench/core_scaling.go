package main

import (
	"errors"
	"strconv"
)

func init() { register("core-scaling", benchScaling) }

// benchScaling shows that the cost follows the number of frames, threads and modules, and not the size of the core.
func benchScaling(w *workspace) ([]comparison, error) {
	const depth, heapMB = 20_000, 512
	const noise = 1.2
	_, base, baseErr := w.deepCore(depth, 0)
	_, deeper, deeperErr := w.deepCore(10*depth, 0)
	_, larger, largerErr := w.deepCore(depth, heapMB)
	few, fewErr := w.spreadCore(200, 50)
	threads, threadsErr := w.spreadCore(2000, 50)
	modules, modulesErr := w.spreadCore(200, 500)
	return []comparison{
		{what: "core, 2,000 threads", against: "200 threads", ours: threads, peer: few, goal: atMostTimes(10)},
		{what: "core, 500 libraries", against: "50 libraries", ours: modules, peer: few, goal: atMostTimes(10)},
		{what: "core, 200,000 frames", against: "20,000 frames", ours: deeper, peer: base, goal: atMostTimes(10)},
		{what: "core, 512 MB of heap", against: "no heap", ours: larger, peer: base, goal: atMostTimes(noise), brief: true},
	}, errors.Join(baseErr, deeperErr, largerErr, fewErr, threadsErr, modulesErr)
}

// spreadCore returns jitbt's unfolded backtrace of a core of programs/spread.c.
func (w *workspace) spreadCore(threads, modules int) (measurement, error) {
	core, err := w.core("spread", strconv.Itoa(threads), strconv.Itoa(modules))
	want := wantCounts{` in idle \(\) at `: threads}
	return w.wholeProcess("", want.check, w.jitbt(), "core", core, "--full"), err
}
