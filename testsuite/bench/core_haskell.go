package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func init() { register("core-haskell", benchHaskellCore) }

// benchHaskellCore has gdb do far less than jitbt, as it loses the stack at the first Haskell frame.
func benchHaskellCore(w *workspace) ([]comparison, error) {
	const depth, core = 1_000_000, "core-haskell"
	if _, err := w.run("ghc", "-O", "-o", "haskell", "programs/Deep.hs"); err != nil {
		return nil, err
	}
	if _, err := w.run(w.gdb, "-nx", "-batch", "-ex", "run", "-ex", "gcore "+core, "--args", "./haskell", strconv.Itoa(depth)); err != nil {
		return nil, err
	}
	// A wantCounts would take many times as long as the work that it checks.
	check := func(out string) error {
		const calls = depth + 1 // the last calls abort
		if got := strings.Count(out, " in Main.$wdown ["); got != calls {
			return fmt.Errorf("%d calls of down, want %d:\n%s", got, calls, excerpt(out))
		}
		return nil
	}
	return []comparison{{
		what: "core, 1,000,000 Haskell frames", against: "stock gdb, which stops at the first",
		ours: w.wholeProcess("", check, w.jitbt(), "core", core, "--full"),
		peer: w.wholeProcess("", wantCounts{`^#1 `: 1}.check, w.gdb, "-nx", "-batch", "-ex", "bt", "haskell", core),
		goal: goal{"< 1s", func(ours, _ cost) bool { return ours.cpu < time.Second }}.underMB(200),
	}}, nil
}
