package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/guess"
)

func init() { register("guess", scoreGuessing) }

const (
	stopsPerSubject = 200
	betweenStops    = 3 * time.Millisecond
	warmUp          = time.Second
)

// A subject is a busy program whose stacks are known.
type subject struct {
	what    string
	command string
	// hidden names a library to pass off as generated code.
	hidden string
}

var subjects = []subject{
	{what: "SpiderMonkey 102, all tiers", command: "js102 programs/busy.js"},
	{what: "SpiderMonkey 102, Baseline", command: "js102 --no-ion programs/busy.js"},
	{what: "SpiderMonkey 78, all tiers", command: "js78 programs/busy.js"},
	{what: "clang's own code", command: "clang-14 -fsyntax-only -fconstexpr-steps=2000000000 programs/busy.cc", hidden: "libclang-cpp"},
	{what: "liblzma", command: "xz -T1 -c /dev/urandom -f", hidden: "liblzma"},
}

// A score counts stops by how the guessed stack compares with the true one.
type score struct{ right, stopped, skipped, invented int }

func (s *score) total() int { return s.right + s.stopped + s.skipped + s.invented }

func (s *score) add(guessed, truth []target.Addr) {
	switch {
	case slices.Equal(guessed, truth):
		s.right++
	case len(guessed) < len(truth) && slices.Equal(guessed, truth[:len(guessed)]):
		s.stopped++
	case isSubsequence(guessed, truth):
		s.skipped++
	default:
		s.invented++
	}
}

func isSubsequence(part, whole []target.Addr) bool {
	for _, pc := range whole {
		if len(part) > 0 && part[0] == pc {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// scoreGuessing prints a table of its own, since it counts and does not time.
func scoreGuessing(w *workspace) ([]comparison, error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nGuessing\tstops\tright to the root\tstopped with a reason\tskipped a frame\tfalse frame")
	for _, subject := range subjects {
		s, err := subject.score(w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", subject.what, err)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", subject.what, s.total(), s.right, s.stopped, s.skipped, s.invented)
	}
	return nil, table.Flush()
}

func (s subject) score(w *workspace) (result score, err error) {
	words := strings.Fields(s.command)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = w.dir
	if err := cmd.Start(); err != nil {
		return result, err
	}
	defer cmd.Wait()
	defer cmd.Process.Kill()
	time.Sleep(warmUp)

	process, err := live.Open(cmd.Process.Pid)
	if err != nil {
		return result, err
	}
	defer process.Close()
	knowing := engine.Open(process, engine.Options{})
	defer knowing.Close()
	guessing := &unwind.Walker{Space: object.NewSpace(disguised{process, s.hidden})}
	guessing.Runtimes = []unwind.Runtime{guess.New(guessing, true)}
	defer guessing.Space.Close()

	for tries := 0; result.total() < stopsPerSubject && err == nil; tries++ {
		if tries > 20*stopsPerSubject {
			return result, errors.New("too few stops have generated code and a known stack")
		}
		time.Sleep(betweenStops)
		err = process.WhileStopped(func(threads []target.Thread) error {
			truth, known := walkAnew(knowing.Walker, threads[0])
			if known && slices.ContainsFunc(truth, guessing.Space.IsGenerated) {
				guessed, _ := walkAnew(guessing, threads[0])
				result.add(guessed, truth)
			}
			return nil
		})
	}
	return result, err
}

// walkAnew lists a thread's pcs. They are known if they reach the root with no guess.
func walkAnew(walker *unwind.Walker, thread target.Thread) (pcs []target.Addr, known bool) {
	walker.Space.Mem.Invalidate()
	walk, guessed := walker.Start(thread.Regs, true), false
	for walk.Next() {
		pcs = append(pcs, walk.Frame().PC)
		guessed = guessed || walk.Frame().Via == unwind.ViaGuess
	}
	return pcs, walk.Err() == nil && !guessed
}

// A disguised process shows a library as anonymous memory.
type disguised struct {
	target.Process
	library string
}

func (d disguised) Mappings() ([]target.Mapping, error) {
	mappings, err := d.Process.Mappings()
	mappings = slices.Clone(mappings)
	for i, mapping := range mappings {
		if d.library != "" && strings.Contains(mapping.Path, d.library) {
			mappings[i].Path = ""
		}
	}
	return mappings, err
}
