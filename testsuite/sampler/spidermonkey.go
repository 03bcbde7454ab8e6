package sampler

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// SpiderMonkey is the Suite for a JavaScript shell or a Firefox, with default flags.
func SpiderMonkey(ctx context.Context, shell, scratch string, stops int) (Score, error) {
	home, err := unpackWorkloads(scratch)
	if err != nil {
		return nil, err
	}
	total := Score{}
	for _, script := range scripts {
		command := []string{shell}
		if strings.HasPrefix(filepath.Base(shell), "firefox") {
			command = append(command, "-xpcshell")
		}
		for file := range strings.FieldsSeq(script + " rounds.js") {
			command = append(command, "-f", filepath.Join(home, "workloads", file))
		}
		score, err := Run(ctx, Options{
			Command: command,
			Env:     []string{"HOME=" + home, "MOZ_CRASHREPORTER_DISABLE=1"},
			// The first samples are of lukewarm code, and the last of code that Ion has compiled.
			Stops: stops, Seed: 1, Gap: 20, Rest: 600,
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", script, err)
		}
		total.add(score)
	}
	return total, nil
}
