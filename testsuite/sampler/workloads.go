package sampler

import (
	"context"
	"embed"
	"os"
)

// A Suite scores so many stops of each workload of one runtime, which is installed at
// path. scratch is a folder that it may write to.
type Suite func(ctx context.Context, path, scratch string, stops int) (Score, error)

// Run runs the suite in a temporary folder. If the goal is missed, the failures are saved
// there, and the folder stays, since a replay needs the programs too.
func (suite Suite) Run(ctx context.Context, path string, stops int) (Score, error) {
	scratch, err := os.MkdirTemp("", "jitbt-stops")
	if err != nil {
		return nil, err
	}
	score, err := suite(ctx, path, scratch, stops)
	if err == nil && !score.MeetsGoal() {
		return score, score.Save(scratch)
	}
	os.RemoveAll(scratch)
	return score, err
}

//go:embed workloads
var workloads embed.FS

func unpackWorkloads(scratch string) (home string, err error) {
	if home, err = os.MkdirTemp(scratch, ""); err != nil {
		return "", err
	}
	return home, os.CopyFS(home, workloads)
}

// scripts has the files of each workload that any JavaScript engine runs.
var scripts = []string{"tree.js", "compiler.js", "service.js", "geometry.js", "checksum.js", "wasm_modules.js wasm.js"}
