package sampler

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// OlderGo returns the path of the go command from conda-forge.
func OlderGo() string { return Installed("go-nocgo-1.22", "bin/go") }

// GoEnv is the environment in which any Go builds a program by itself, and with cgo.
func GoEnv() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GOROOT=") })
	// With -trimpath the installed Go finds its library in the cache, where jitbt's own build has left it.
	return append(env, "GOFLAGS=-trimpath", "GOTOOLCHAIN=local", "GO111MODULE=off", "CGO_ENABLED=1", "CC=gcc", "CXX=g++")
}

func runGo(ctx context.Context, goCommand, dir string, args ...string) (string, error) {
	var errs strings.Builder
	cmd := exec.CommandContext(ctx, goCommand, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, GoEnv(), &errs
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &errs)
	}
	return strings.TrimSpace(string(out)), nil
}
