package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func init() { register("perf-map", benchPerfMap) }

func benchPerfMap(w *workspace) ([]comparison, error) {
	core, coreErr := w.core("generated")
	long, longErr := w.withPerfMap(core, 1_000_000)
	short, shortErr := w.withPerfMap(core, 1)
	return []comparison{{
		what: "core, perf map of 1,000,000 lines", against: "of one line",
		ours: long, peer: short, goal: addsAtMost(time.Second),
	}}, errors.Join(coreErr, longErr, shortErr)
}

// withPerfMap measures a core of programs/generated.c with a map whose addresses are out of order.
func (w *workspace) withPerfMap(core string, lines int) (measurement, error) {
	const code, size = 0x200000000000, 0x100
	const stride = 7919 // a prime, so that every function comes up once
	var text []byte
	for line := range lines {
		i := (line + 1) * stride % lines
		text = fmt.Appendf(text, "%x %x JS:*function%d /srv/app/lib/module.js:%[3]d\n", code+i*size, size, i)
	}
	path := filepath.Join(w.dir, fmt.Sprintf("%d.map", lines))
	want := wantCounts{` in JS:\*function0 \S+ \[jit`: 1, ` in main \(`: 1}
	return w.wholeProcess("", want.check, w.jitbt(), "core", core, "--perf-map", path), os.WriteFile(path, text, 0o666)
}
