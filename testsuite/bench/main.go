// Command bench measures jitbt beside its peers and prints one table. Run it with "make bench".
//
// A benchmark is one file that calls register from its init function. docs/benchmarks.md gives
// the method.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
)

// A benchmark sets up its programs and says what to compare. The caller does the measuring.
type benchmark func(*workspace) ([]comparison, error)

var benchmarks = map[string]benchmark{}

func register(name string, b benchmark) { benchmarks[name] = b }

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	all := slices.Sorted(maps.Keys(benchmarks))
	rounds := flag.Int("rounds", 7, "how often each side runs; the best run counts")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [-rounds N] [%s]...\n", strings.Join(all, "|"))
		flag.PrintDefaults()
	}
	flag.Parse()

	names := flag.Args()
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		if benchmarks[name] == nil {
			log.Fatalf("no benchmark is named %q; there are %s", name, strings.Join(all, ", "))
		}
	}
	if *rounds < 1 {
		log.Fatal("-rounds must be at least 1")
	}
	if err := run(names, *rounds); err != nil {
		log.Fatal(err)
	}
}

// run fails only when something could not be measured. A missed goal is a line in the table.
func run(names []string, rounds int) error {
	w, err := newWorkspace()
	if err != nil {
		return err
	}
	defer w.remove()

	var results []result
	var failed []string
	for _, name := range names {
		log.Printf("running %s", name)
		measured, err := runOne(w, name, rounds)
		results = append(results, measured...)
		if err != nil {
			log.Printf("%s: %v", name, err)
			failed = append(failed, name)
		}
	}
	fmt.Printf("\nLeast CPU time and peak memory of at least %d runs\n\n", rounds)
	if err := writeTable(os.Stdout, results); err != nil {
		return err
	}
	if len(failed) > 0 {
		return fmt.Errorf("could not measure %s", strings.Join(failed, ", "))
	}
	return nil
}

func runOne(w *workspace, name string, rounds int) ([]result, error) {
	comparisons, err := benchmarks[name](w)
	if err != nil {
		return nil, err
	}
	var results []result
	for _, c := range comparisons {
		ours, peer, err := c.best(rounds)
		if err != nil {
			return results, fmt.Errorf("%s: %w", c.what, err)
		}
		results = append(results, result{name, c, ours, peer})
	}
	return results, nil
}
