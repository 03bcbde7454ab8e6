package sampler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"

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
	// Distinct stops only once at each place in generated code. That finds faults sooner, but is no fair score.
	Distinct bool
	// MarkedLines is how many different marked lines must have a stop. There are more than Stops if that takes more.
	MarkedLines int
	// Rest is the mean number of rounds that run freely between two that are sampled.
	Rest int
	// Pause, unless zero, makes sampling begin at random times, so far apart on average, and not at prints.
	Pause time.Duration
	// Haskell says that the program is from GHC: static, not stripped, and at a fixed address.
	Haskell bool
	// Java says that the program is a JVM. It needs a Pause.
	Java bool
	// Spelled is the one Java source file whose methods spell out their call tree.
	Spelled string
	// Python is the unstripped build of a CPython, as PreparePython sets it. It needs a Pause.
	Python string
	// JIT turns CPython's on.
	JIT bool
}

// A Score has the stops, by outcome.
type Score map[Outcome][]*Stop

func (s Score) add(other Score) {
	for outcome, stops := range other {
		s[outcome] = append(s[outcome], stops...)
	}
}

// Total counts the stops.
func (s Score) Total() int { return len(s[Right]) + len(s.Failures()) }

// Failures lists the stops that are not right, worst first.
func (s Score) Failures() []*Stop { return slices.Concat(s[Wrong], s[ShortOrGuessed], s[Unsettled]) }

// UsualMisses is how many stops in a thousand MeetsGoal lets fall short.
const UsualMisses = 10

// MeetsGoal reports whether at least 99% are right, and none is wrong.
func (s Score) MeetsGoal() bool { return s.MissesAtMost(UsualMisses) }

// MissesAtMost reports whether no more than so many in a thousand fall short of right, and none is wrong.
func (s Score) MissesAtMost(perThousand int) bool {
	return len(s[Wrong]) == 0 && 1000*len(s.Failures()) <= perThousand*s.Total()
}

func (s Score) String() string {
	return fmt.Sprintf("%d stops: %d %s, %d %s, %d %s, %d %s", s.Total(),
		len(s[Right]), Right, len(s[ShortOrGuessed]), ShortOrGuessed, len(s[Wrong]), Wrong, len(s[Unsettled]), Unsettled)
}

type sampler struct {
	Options
	*tracee
	random   *rand.Rand
	engine   *engine.Engine
	recorder recorder // what the engine reads
	stops    []*Stop
	ghc      *ghcProgram // nil unless Haskell
	loop     *loopCode   // nil unless Python
	// trace is the JVM's own account of the stack at which the round begins.
	trace string
	// handMade has the return addresses that were returned through with no call.
	handMade map[target.Addr]bool
	// visited has the places of the stops, if Distinct.
	visited map[target.Addr]bool
	// kept counts the stops that have kept their snapshots.
	kept map[Outcome]int
}

// Run starts a program, samples it and kills it. With an error it returns the stops so far.
func Run(ctx context.Context, options Options) (Score, error) {
	s := &sampler{Options: options, random: rand.New(rand.NewPCG(options.Seed, 0)), handMade: map[target.Addr]bool{}, visited: map[target.Addr]bool{}}
	s.Gap, s.kept = cmp.Or(s.Gap, 40), map[Outcome]int{}
	err := onOwnThread(func() error { return s.run(ctx) })
	score := Score{}
	for _, stop := range s.stops {
		stop.judge()
		score[stop.Outcome] = append(score[stop.Outcome], stop)
	}
	return score, cmp.Or(ctx.Err(), err)
}

func (s *sampler) run(ctx context.Context) (err error) {
	if s.Haskell {
		if s.ghc, err = openGHCProgram(s.Command[0]); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, s.Command[0], s.Command[1:]...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), s.Env...), os.Stderr
	if s.JIT {
		cmd.Env = append(cmd.Env, "PYTHON_JIT=1")
	}
	if s.tracee, err = start(cmd); err != nil {
		return err
	}
	s.oneThread = s.Java || s.Python != ""
	defer kill(cmd)
	if err := s.runToPrint(); err != nil {
		return err
	}
	if s.Process, err = live.Open(cmd.Process.Pid); err != nil {
		return err
	}
	defer s.Close()
	s.recorder.Process = s.Process
	s.engine = engine.Open(&s.recorder, engineOptions)
	defer s.engine.Close()
	if s.Python != "" {
		s.ignorePrints = true
		if s.loop, err = findLoopCode(s.Python, s.engine.Space); err != nil {
			return err
		}
	}

	const tries = 200
	for emptyRounds := 0; len(s.stops) < s.Stops; emptyRounds++ {
		if emptyRounds == tries {
			return errors.New("the program does not print from a native stack and then run generated code")
		}
		if err := s.rest(); err != nil {
			return err
		}
		stops, err := s.sampleRound()
		if err != nil {
			return err
		}
		if len(stops) > 0 {
			s.stops, emptyRounds = append(s.stops, stops...), 0
		}
		if len(s.stops) >= s.Stops && markedLines(s.stops) < s.MarkedLines {
			s.Stops += stopsPerRound
		}
	}
	return nil
}

// rest lets the program run freely until the next round.
func (s *sampler) rest() (err error) {
	if s.Java {
		s.trace, err = s.runToDump(time.Duration(s.random.Int64N(int64(2 * s.Pause))))
		return err
	}
	if s.Python != "" {
		return s.spend(time.Duration(s.random.Int64N(int64(2 * s.Pause))))
	}
	if s.Pause > 0 {
		return s.runFor(time.Duration(s.random.Int64N(int64(2*s.Pause))), s.PID())
	}
	for range 1 + s.random.IntN(2*s.Rest+1) {
		if err := s.runToPrint(); err != nil {
			return err
		}
	}
	return nil
}
