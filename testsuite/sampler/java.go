package sampler

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// javaWorkloads has the arguments of each workload.
var javaWorkloads = [][]string{
	{"Tree"},
	// Calls between compiled and interpreted methods pass through adapters.
	{"-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Tree::*Cold", "Tree"},
	{"Marks"},
	{"Library"},
	{"Javac"},
	{"Documents"},
}

// Java is the Suite for the JDK at home.
func Java(ctx context.Context, home, scratch string, stops int) (Score, error) {
	dir, err := unpackWorkloads(scratch)
	if err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, "workloads", "java")
	sources, _ := filepath.Glob(filepath.Join(dir, "*.java"))
	javac := exec.CommandContext(ctx, filepath.Join(home, "bin/javac"), append([]string{"-J-XX:TieredStopAtLevel=1"}, sources...)...)
	if out, err := javac.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", javac.Path, err, out)
	}
	total := Score{}
	for _, workload := range javaWorkloads {
		spelled := "Tree.java"
		if workload[0] == "Marks" {
			spelled = "Marks.java"
		}
		score, err := Run(ctx, Options{
			Command: slices.Concat([]string{filepath.Join(home, "bin/java"), "-cp", dir}, workload),
			Java:    true, Spelled: filepath.Join(dir, spelled),
			Stops: stops, Seed: 1, Gap: 20, Pause: 200 * time.Millisecond,
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", workload, err)
		}
		total.add(score)
	}
	return total, nil
}
