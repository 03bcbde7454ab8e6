package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"text/tabwriter"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() {
	register("stops", func(*workspace) ([]comparison, error) {
		return nil, scoreStops(sampler.SpiderMonkey, 250, []sampledEngine{
			{"SpiderMonkey 78", "js78"},
			{"SpiderMonkey 102", "js102"},
			{"Firefox 115", sampler.Firefox("115")},
			{"Firefox 140", sampler.Firefox("140")},
			{"Firefox, Debian's", sampler.Firefox("esr")},
		})
	})
	register("stops-node", func(*workspace) ([]comparison, error) {
		return nil, scoreStops(sampler.Node, 125, []sampledEngine{
			{"node 20", sampler.NodePath("20")},
			{"node 22", sampler.NodePath("22")},
			{"node 24", sampler.NodePath("24")},
			{"node 26", sampler.NodePath("26")},
		})
	})
	register("stops-java", func(*workspace) ([]comparison, error) {
		return nil, scoreStops(sampler.Java, 200, []sampledEngine{
			{"JDK 17", sampler.JDK("17")},
			{"JDK 21", sampler.JDK("21")},
			{"JDK 25", sampler.JDK("25")},
		})
	})
	register("stops-python", func(*workspace) ([]comparison, error) {
		return nil, errors.Join(
			scorePython(sampler.Python(false, "mypy"), []sampledEngine{{"CPython, Debian's", sampler.DebianPython}}),
			scorePython(sampler.Python(false), condaPythons("", "3.10", "3.12", "3.13", "3.14", "3.15", "3.13t", "3.14t")),
			scorePython(sampler.Python(true), condaPythons(", JIT", "3.13", "3.14", "3.15")))
	})
	register("stops-haskell", func(*workspace) ([]comparison, error) {
		return nil, scoreStops(sampler.Haskell, 250, []sampledEngine{{"GHC, Debian's", "ghc"}})
	})
}

type sampledEngine struct{ name, path string }

func condaPythons(suffix string, versions ...string) (engines []sampledEngine) {
	for _, version := range versions {
		engines = append(engines, sampledEngine{"CPython " + version + suffix, sampler.CondaPython(version)})
	}
	return engines
}

func scorePython(sample sampler.Suite, engines []sampledEngine) error {
	const stops, missesPerThousand = 2000, 1
	return scoreStopsAgainst(missesPerThousand, sample, stops, engines)
}

func scoreStops(sample sampler.Suite, stopsPerWorkload int, engines []sampledEngine) error {
	return scoreStopsAgainst(sampler.UsualMisses, sample, stopsPerWorkload, engines)
}

// scoreStopsAgainst prints a table of its own, since it counts and does not time.
func scoreStopsAgainst(missesPerThousand int, sample sampler.Suite, stops int, engines []sampledEngine) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nRandom stops\tstops\t%s\t%s\t%s\t%s\tgoal met\n", sampler.Right, sampler.ShortOrGuessed, sampler.Wrong, sampler.Unsettled)
	for _, engine := range engines {
		ctx, cancel := context.WithTimeout(context.Background(), 3*commandTimeout)
		score, err := sample.Run(ctx, engine.path, stops)
		if cancel(); err != nil {
			return fmt.Errorf("%s: %w", engine.name, err)
		}
		for _, stop := range score[sampler.Wrong] {
			log.Printf("%s: %v", engine.name, stop)
		}
		if count := score.Generated(); count > 0 {
			engine.name += fmt.Sprintf(" (%d under its code)", count)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%s\n", engine.name, score.Total(), len(score[sampler.Right]),
			len(score[sampler.ShortOrGuessed]), len(score[sampler.Wrong]), len(score[sampler.Unsettled]), verdict(score.MissesAtMost(missesPerThousand)))
	}
	return table.Flush()
}
