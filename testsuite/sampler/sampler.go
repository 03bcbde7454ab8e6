// Package sampler scores jitbt at random stops of a busy program, against
// stacks that are known without jitbt. It works on x86-64.
package sampler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

var errEnded = errors.New("the program or its thread ended")

// Options say what to sample, and how much.
type Options struct {
	Command []string
	// Env is added to the environment.
	Env   []string
	Stops int
	Seed  uint64
	// Gap is the mean number of instructions between stops; 100 if zero.
	Gap int
	// Rest is the mean number of rounds that run freely between two that are sampled.
	Rest int
}

// A Score has the stops, by outcome.
type Score map[Outcome][]*Stop

// Total counts the stops.
func (s Score) Total() int { return len(s[Right]) + len(s[Admitted]) + len(s[Wrong]) }

func (s Score) String() string {
	return fmt.Sprintf("%d stops: %d %s, %d %s, %d %s", s.Total(), len(s[Right]), Right, len(s[Admitted]), Admitted, len(s[Wrong]), Wrong)
}

type sampler struct {
	Options
	*tracee
	random *rand.Rand
	engine *engine.Engine
	score  Score
}

// Run starts a program, samples it and kills it. With an error it returns the stops so far.
func Run(ctx context.Context, options Options) (Score, error) {
	s := &sampler{Options: options, random: rand.New(rand.NewPCG(options.Seed, 0)), score: Score{}}
	s.Gap = cmp.Or(s.Gap, 100)
	done := make(chan error)
	go func() {
		// The thread stays locked, so that it ends with the goroutine.
		runtime.LockOSThread()
		done <- s.run(ctx)
	}()
	err := <-done
	return s.score, cmp.Or(ctx.Err(), err)
}

func (s *sampler) run(ctx context.Context) (err error) {
	cmd := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), s.Env...), os.Stderr
	if s.tracee, err = start(cmd); err != nil {
		return err
	}
	defer cmd.Wait()
	defer reap()
	defer cmd.Process.Kill()
	if err := s.runToPrint(); err != nil {
		return err
	}
	if s.Process, err = live.Open(cmd.Process.Pid); err != nil {
		return err
	}
	defer s.Close()
	s.engine = engine.Open(s.Process, engine.Options{})
	defer s.engine.Close()

	const patience = 200
	for fruitless := 0; s.score.Total() < s.Stops; fruitless++ {
		if fruitless == patience {
			return errors.New("the program does not print from a native stack and then run generated code")
		}
		for range 1 + s.random.IntN(2*s.Rest+1) {
			if err := s.runToPrint(); err != nil {
				return err
			}
		}
		stops, err := s.sampleRound()
		if err != nil {
			return err
		}
		for _, stop := range stops {
			stop.judge()
			s.score[stop.Outcome], fruitless = append(s.score[stop.Outcome], stop), 0
		}
	}
	return nil
}

func (s *sampler) inGeneratedCode(links []link) bool {
	return s.engine.Space.IsGenerated(s.pc()) || slices.ContainsFunc(links, func(l link) bool { return s.engine.Space.IsGenerated(l.pc) })
}

// sampleRound steps from a print to the next one.
func (s *sampler) sampleRound() (stops []*Stop, err error) {
	s.refresh()
	known := &shadow{tracee: s.tracee, links: s.nativeStack()}
	known.unexplained = func(made, parent link) { amend(stops, made, parent) }
	if len(known.links) == 0 || s.inGeneratedCode(known.links) {
		return nil, nil
	}
	var trail []target.Addr
	for len(stops) < min(300, s.Stops-s.score.Total()) {
		for range 1 + s.random.IntN(2*s.Gap-1) {
			trail = append(trail[max(0, len(trail)-3):], s.pc())
			if _, err := known.advance(); err != nil || s.hasPrinted() {
				return stops, err
			}
		}
		if s.inGeneratedCode(known.links) {
			stop := s.capture(known)
			stop.trail, stops = slices.Clone(trail), append(stops, stop)
		}
	}
	return stops, nil
}

func (s *sampler) refresh() {
	s.engine.Space.Mem.Invalidate()
	s.engine.Refresh()
}

func (s *sampler) capture(known *shadow) *Stop {
	const codeShown = 24
	s.refresh()
	return &Stop{
		Walk: s.engine.Capture(target.Thread{ID: s.tid, Regs: s.registers()}, report.Selection{}),
		pc:   s.pc(), sp: s.sp(), links: known.current(s.engine.Space.IsCode),
		before: s.bytes(s.pc()-codeShown, codeShown), after: s.bytes(s.pc(), codeShown),
		stack: s.bytes(s.sp(), int(min(known.links[0].slot-s.sp(), 1<<16))),
	}
}
