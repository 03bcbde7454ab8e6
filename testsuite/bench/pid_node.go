package main

import (
	"path/filepath"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() { register("pid-node", benchNode) }

// benchNode takes one node that is a single executable, and one that has libnode.so.
func benchNode(w *workspace) (comparisons []comparison, err error) {
	for _, major := range []string{"20", "24"} {
		node, err := w.startServer(sampler.NodePath(major), filepath.Join(w.dir, "programs/serve.js"))
		if err != nil {
			return nil, err
		}
		want := wantCounts{` in down \[\w+\] .* at .*serve\.js:21$`: 20, ` in _start \(`: 1}
		read := w.pidAgainstGDB("node "+major, node.pid, want)
		comparisons = append(comparisons, read, node.pauseIn("node "+major, read))
	}
	return comparisons, nil
}
