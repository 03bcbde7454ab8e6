package main

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

//go:embed programs
var programs embed.FS

const commandTimeout = 5 * time.Minute

// A workspace is a scratch folder that holds a copy of programs/, and the tools under test.
type workspace struct {
	dir   string
	build string // the folder that make built into
	gdb   string
}

func newWorkspace() (*workspace, error) {
	build := os.Getenv("JITBT_BUILD")
	if !filepath.IsAbs(build) {
		return nil, errors.New(`JITBT_BUILD must be the build folder's absolute path; "make bench" sets it`)
	}
	dir, err := os.MkdirTemp("", "jitbt-bench-")
	if err != nil {
		return nil, err
	}
	w := &workspace{dir: dir, build: build, gdb: cmp.Or(os.Getenv("JITBT_GDB"), "gdb")}
	if err := os.CopyFS(dir, programs); err != nil {
		w.remove()
		return nil, err
	}
	return w, nil
}

func (w *workspace) remove() { os.RemoveAll(w.dir) }

// run runs a command in the workspace and returns what it printed.
func (w *workspace) run(name string, args ...string) (string, error) {
	out, _, err := w.feed("", name, args...)
	return out, err
}

// feed is run with a standard input, and also returns the CPU time of the command and its children.
func (w *workspace) feed(input, name string, args ...string) (string, time.Duration, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), "DEBUGINFOD_URLS=")
	cmd.Stdin = strings.NewReader(input)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w\n%s", name, err, excerpt(string(out)))
	}
	return string(out), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// excerpt keeps both ends of a long output.
func excerpt(text string) string {
	const end = 1500
	if len(text) <= 2*end {
		return text
	}
	return text[:end] + "\n[...]\n" + text[len(text)-end:]
}

// A recursion is the command line of a program that crashes under depth calls of a function "down".
type recursion func(depth int) []string

// nativeRecursion is unoptimised, since gdb itself is quadratic in recovering optimised arguments.
func (w *workspace) nativeRecursion() (recursion, error) {
	_, err := w.run("gcc", "-O0", "-g", "-o", "recurse", "programs/recurse.c")
	return func(depth int) []string { return []string{"./recurse", strconv.Itoa(depth)} }, err
}

func ionRecursion(depth int) []string {
	return []string{"js102", "--ion-offthread-compile=off", "--ion-inlining=off", "programs/recurse.js", strconv.Itoa(depth)}
}

func baselineRecursion(depth int) []string {
	return []string{"js102", "--no-ion", "programs/recurse.js", strconv.Itoa(depth)}
}
