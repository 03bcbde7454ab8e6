package sampler

import (
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed workloads
var workloads embed.FS

func unpackWorkloads(scratch string) (home string, err error) {
	if home, err = os.MkdirTemp(scratch, ""); err != nil {
		return "", err
	}
	return home, os.CopyFS(home, workloads)
}

// scripts has the files of each workload.
var scripts = []string{"tree.js", "compiler.js", "service.js", "geometry.js", "checksum.js", "wasm_modules.js wasm.js"}

// SpiderMonkey scores so many stops of each workload, with default flags. shell is
// a JavaScript shell or a Firefox, and scratch is a folder that it may write to.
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

// Firefox returns the path of Debian's ("esr") or of a version from conda-forge.
func Firefox(version string) string {
	if version == "esr" {
		return "/usr/lib/firefox-esr/firefox-esr"
	}
	return filepath.Join(os.Getenv("JITBT_TOOLS"), "firefox-"+version, "bin/FirefoxApp/firefox")
}
