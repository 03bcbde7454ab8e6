// Command sample scores jitbt at random stops of a program, and shows each stop that is not right:
//
//	go run ./testsuite/sampler/sample js102 -f work.js -f testsuite/sampler/workloads/rounds.js
//
// It saves the first failures, and -replay FILE walks one again. Package sampler says what the program must do.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func main() {
	log.SetFlags(0)
	var options sampler.Options
	flag.IntVar(&options.Stops, "stops", 1000, "how many stops to score")
	flag.Uint64Var(&options.Seed, "seed", 1, "seeds the choice of stops")
	flag.IntVar(&options.Gap, "gap", 40, "mean instructions between stops; 1 stops at each")
	flag.BoolVar(&options.Distinct, "distinct", false, "stop only once at each place, to find faults")
	flag.IntVar(&options.Rest, "rest", 100, "mean rounds that run freely between two that are sampled")
	flag.DurationVar(&options.Pause, "pause", 0, "begin at random times, so far apart, and not at prints; for node")
	flag.BoolVar(&options.Haskell, "haskell", false, "follow the stacks of a program from GHC")
	flag.BoolVar(&options.Java, "java", false, "begin at a JVM's thread dumps; needs -pause")
	flag.StringVar(&options.Spelled, "spelled", "", "the Java source file whose methods spell out their call tree")
	python := flag.String("python", "", "sample this CPython, as it runs the workload of work.py that the argument names")
	flag.BoolVar(&options.JIT, "jit", false, "turn on CPython's JIT")
	show := flag.Int("show", 10, "how many failures to show, wrong stacks first")
	timeout := flag.Duration("timeout", 2*time.Minute, "when to give up")
	replay := flag.String("replay", "", "walk and judge a saved stop again, and fail unless it is right")
	flag.Parse()
	if *replay != "" {
		replayStop(*replay)
		return
	}
	if options.Command = flag.Args(); flag.NArg() == 0 {
		log.Fatal("usage: sample [FLAG...] PROGRAM [ARG...], or sample -replay FILE")
	}
	ctx, cancel := context.WithTimeout(context.Background(), *timeout)
	defer cancel()
	// The folder stays if it has failures, since a replay needs the programs too.
	dir, err := os.MkdirTemp("", "jitbt-stops")
	if err != nil {
		log.Fatal(err)
	}
	score, err := run(ctx, options, *python, dir)
	if err = errors.Join(err, score.Save(dir)); len(score.Failures()) == 0 {
		os.RemoveAll(dir)
	}
	failures := score.Failures()
	for _, stop := range failures[:min(*show, len(failures))] {
		fmt.Println(stop, disassemble(stop))
	}
	for note, count := range score.Notes() {
		fmt.Printf("right, but %d say %s\n", count, note)
	}
	if marked, placed := score.Marked(); marked > 0 {
		fmt.Printf("%d stops at marked instructions, %d with the line\n", marked, placed)
	}
	if options.JIT {
		fmt.Printf("%d stops under generated code\n", score.Generated())
	}
	fmt.Println(score)
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, options sampler.Options, python, dir string) (sampler.Score, error) {
	if python != "" {
		prepared, err := sampler.PreparePython(ctx, python, dir)
		if err != nil {
			return nil, err
		}
		options.Command, options.Env = append(prepared.Command, options.Command...), prepared.Env
		options.Python, options.Pause = prepared.Python, cmp.Or(options.Pause, prepared.Pause)
	}
	return sampler.Run(ctx, options)
}

func replayStop(path string) {
	stop, account, err := sampler.Replay(path)
	if err != nil {
		log.Fatal(err)
	}
	if stop.String() != account {
		fmt.Printf("When it was saved: %s\nNow: ", account)
	}
	if fmt.Println(stop, disassemble(stop)); stop.Outcome != sampler.Right {
		os.Exit(1)
	}
}

func disassemble(stop *sampler.Stop) string {
	file, err := os.CreateTemp("", "code")
	if err != nil {
		return err.Error()
	}
	defer os.Remove(file.Name())
	defer file.Close()
	code, pc := stop.Code()
	if _, err := file.Write(code); err != nil {
		return err.Error()
	}
	out, err := exec.Command("objdump", "-D", "-bbinary", "-mi386:x86-64", "--no-show-raw-insn", "--adjust-vma="+pc.String(), file.Name()).Output()
	if err != nil {
		return err.Error()
	}
	_, listing, _ := strings.Cut(string(out), "<.data>:\n")
	return listing
}
