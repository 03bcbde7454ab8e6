package main

import (
	"path/filepath"
	"time"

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
		ours := w.wholeProcess("", want.check, w.jitbt(), "pid", node.pid, "--full")
		attach := w.wholeProcess("", wantCounts{`^Thread 1 `: 1}.check, w.gdb, "-nx", "-batch", "-p", node.pid, "-ex", "thread apply all bt")
		comparisons = append(comparisons, comparison{
			what: "pid, node " + major, against: "stock gdb -p, all threads",
			ours: ours, peer: attach, goal: timesFaster(20).underMB(100),
		}, comparison{
			what: "pause, node " + major, against: "stock gdb -p, all threads",
			ours: node.pauseDuring(ours), peer: node.pauseDuring(attach),
			goal: pauseUnder(10 * time.Millisecond),
		})
	}
	return comparisons, nil
}
