package sampler

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// nodeScripts has the files of each workload.
var nodeScripts = append([]string{"typescript.js", "streams.js"}, scripts...)

// Node is the Suite for a node, with default flags.
func Node(ctx context.Context, node, scratch string, stops int) (Score, error) {
	home, err := unpackWorkloads(scratch)
	if err != nil {
		return nil, err
	}
	total := Score{}
	for _, script := range nodeScripts {
		command := []string{node}
		for file := range strings.FieldsSeq("node.js " + script) {
			command = append(command, filepath.Join(home, "workloads", file))
		}
		score, err := Run(ctx, Options{Command: command, Stops: stops, Seed: 1, Gap: 20, Pause: 20 * time.Millisecond})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", script, err)
		}
		total.add(score)
	}
	return total, nil
}

// NodeMarks stops once at each of so many instructions that one of node's optimising compilers has made of marks.js.
func NodeMarks(ctx context.Context, node, scratch string, stops int, flags ...string) (Score, error) {
	home, err := unpackWorkloads(scratch)
	if err != nil {
		return nil, err
	}
	files := []string{filepath.Join(home, "workloads/node.js"), filepath.Join(home, "workloads/marks.js")}
	return Run(ctx, Options{
		Command: slices.Concat([]string{node, "--no-sparkplug"}, flags, files),
		Stops:   stops, Seed: 1, Gap: 1, Distinct: true, MarkedLines: 4, Pause: 20 * time.Millisecond,
	})
}
