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

	"github.com/jitbt/jitbt/internal/engine"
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
	// Gap is the mean number of instructions between stops; 40 if zero. With 1, none is left out.
	Gap int
	// Rest is the mean number of rounds that run freely between two that are sampled.
	Rest int
	// SecondStack is for a runtime that keeps calls off the machine's stack. It is
	// called at each stop, and returns what puts them among the machine's pcs.
	SecondStack func(target.Process, target.Registers) (splice func(pcs []target.Addr) []target.Addr)
}

// A Score has the stops, by outcome.
type Score map[Outcome][]*Stop

// Total counts the stops whose true stack is known.
func (s Score) Total() int { return len(s[Right]) + len(s[Admitted]) + len(s[Wrong]) }

func (s Score) String() string {
	return fmt.Sprintf("%d stops: %d %s, %d %s, %d %s; %d more %s", s.Total(),
		len(s[Right]), Right, len(s[Admitted]), Admitted, len(s[Wrong]), Wrong, len(s[Unsettled]), Unsettled)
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
	s.Gap = cmp.Or(s.Gap, 40)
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

	const tries = 200
	for fruitless := 0; s.score.Total() < s.Stops; fruitless++ {
		if fruitless == tries {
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
			s.score[stop.Outcome], fruitless = append(s.score[stop.Outcome], stop), 0
		}
	}
	return nil
}

