package sampler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

// ErlangPath returns the erl of a release that scripts/setup has installed. That of 25 is Debian's.
func ErlangPath(release string) string {
	if release == "25" {
		return "/usr/bin/erl"
	}
	return Installed("erlang-"+release, "bin/erl")
}

// Erlang returns the Suite for a function of workloads/erlang/work.erl, run with these flags.
// Each random stop is followed by so many more, a few instructions apart.
func Erlang(workload string, steps int, flags ...string) Suite {
	return func(ctx context.Context, erl, scratch string, stops int) (Score, error) {
		dir, err := unpackWorkloads(scratch)
		if err != nil {
			return nil, err
		}
		command := func(args ...string) *exec.Cmd {
			cmd := exec.CommandContext(ctx, erl, append([]string{"-noinput"}, args...)...)
			cmd.Dir, cmd.Stderr = filepath.Join(dir, "workloads", "erlang"), os.Stderr
			return cmd
		}
		out, err := command("-eval", `{ok, _} = compile:file(work, [report_errors]), io:put_chars(erlang:system_info(otp_release)), halt()`).Output()
		if err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", erl, err, out)
		}
		s := &erlangSampler{steps: steps, layout: newerErlang}
		if string(out) == "25" {
			s.layout = olderErlang
		}
		s.random, s.kept = rand.New(rand.NewPCG(1, 0)), map[Outcome]int{}
		cmd := command(slices.Concat(flags, []string{"+S", "1", "+SDcpu", "1", "-run", "work", workload})...)
		err = onOwnThread(func() error { return s.run(cmd, stops) })
		score := Score{}
		for _, stop := range s.stops {
			stop.judge()
			score[stop.Outcome] = append(score[stop.Outcome], stop)
		}
		return score, cmp.Or(ctx.Err(), err)
	}
}

type erlangSampler struct {
	sampler
	layout erlangLayout
	steps  int
	// normal and dirty are the threads of the two schedulers, and root has the callers of the normal one's loop.
	normal, dirty int
	root          []target.Addr
	symbols       map[string]target.Addr
	places        map[target.Addr]erlangPlace
}

func (s *erlangSampler) run(cmd *exec.Cmd, stops int) (err error) {
	if s.tracee, err = start(cmd); err != nil {
		return err
	}
	defer kill(cmd)
	for _, file := range []string{"/tmp/perf-%d.map", "/tmp/jit-%d.dump"} { // of +JPperf
		defer os.Remove(fmt.Sprintf(file, cmd.Process.Pid))
	}
	// The launcher's own commands print too.
	for name := ""; !strings.Contains(name, "sched"); name = threadFile(cmd.Process.Pid, s.tid, "comm") {
		if err := s.runToPrint(); err != nil {
			return err
		}
	}
	if s.Process, err = live.Open(cmd.Process.Pid); err != nil {
		return err
	}
	defer s.Close()
	s.recorder.Process, s.oneThread, s.ignorePrints, s.normal = s.Process, true, true, s.tid
	s.engine = engine.Open(&s.recorder, engineOptions)
	defer s.engine.Close()
	if err := s.prepare(); err != nil {
		return err
	}
	const pause = 4 * time.Millisecond
	for len(s.stops) < stops {
		if err := s.runFor(time.Duration(s.random.Int64N(int64(2*pause))), s.normal); err != nil {
			return err
		}
		if threadState(s.PID(), s.dirty) == "R" {
			if err := s.runFor(0, s.dirty); err != nil {
				return err
			}
		}
		if err := s.sampleFromHere(); err != nil {
			return err
		}
	}
	return nil
}

func threadFile(pid, tid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/%s", pid, tid, name))
	return string(text)
}

// prepare finds the emulator's symbols, the dirty scheduler, and the frames under the normal one's loop.
func (s *erlangSampler) prepare() error {
	s.symbols, s.places = map[string]target.Addr{}, map[target.Addr]erlangPlace{}
	for _, name := range []string{"process_main", "erts_schedule", "handle_error", "erts_lookup_function_info", "erts_snprintf",
		"beam_normal_exit", "beam_run_process", "erts_aligned_scheduler_data", "erts_aligned_dirty_cpu_scheduler_data"} {
		symbol, owner := s.engine.Space.Lookup(name)
		if owner == nil {
			return fmt.Errorf("the emulator has no symbol %s", name)
		}
		s.symbols[name] = symbol.Addr
	}
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", s.PID()))
	for _, task := range tasks {
		tid, _ := strconv.Atoi(task.Name())
		if name := threadFile(s.PID(), tid, "comm"); strings.Contains(name, "dirty_cpu") || strings.Contains(name, "dcpus") {
			s.dirty = tid
		}
	}
	// All of the emulator's threads start alike, up to their own function.
	const shared = 3
	if err := s.runFor(0, s.dirty); err != nil {
		return err
	}
	other := s.nativeCallers()
	for slot := s.foot(); slot < s.foot()+1<<16 && len(other) > shared; slot += target.WordSize {
		if ret := s.word(slot); s.calleeBefore(ret) == s.symbols["process_main"] {
			s.root = append([]target.Addr{ret}, other[len(other)-shared:]...)
			return nil
		}
	}
	return errors.New("the caller of process_main was not found")
}

// sampleFromHere makes a stop, and more on the way to where its true stack is known.
func (s *erlangSampler) sampleFromHere() error {
	r := &round{sampler: &s.sampler}
	var starts []int
	trail, err := s.follow(func(at int) error {
		if at > 0 && (len(starts) > s.steps || s.random.IntN(3) != 0) {
			return nil
		}
		stop, err := s.capture()
		r.taken, starts = append(r.taken, stop), append(starts, at)
		return err
	}, func() bool { return len(starts) > s.steps })
	if err != nil {
		return err
	}
	for i, stop := range r.taken {
		truth, err := s.truthAt(trail, starts[i])
		if err != nil {
			return err
		}
		for j, frame := range slices.Backward(truth[1:]) {
			stop.links = append(stop.links, link{pc: frame.pc, serial: j, lifted: true, optional: frame.optional})
		}
		if stop.Misnamed, err = s.checkNames(stop.Walk, truth); err != nil {
			return err
		}
	}
	r.keepFailures()
	s.stops = append(s.stops, r.taken...)
	return nil
}

func (s *erlangSampler) capture() (*Stop, error) {
	const codeShown = 24
	snapshot, err := NewSnapshot(s.Process, target.Thread{ID: s.tid, Regs: s.registers()})
	if err != nil {
		return nil, err
	}
	s.recorder.snapshot = snapshot
	defer func() { s.recorder.snapshot = nil }()
	s.refresh()
	stop := &Stop{snapshot: snapshot, pc: s.pc(), sp: s.sp(), before: s.bytes(s.pc()-codeShown, codeShown), after: s.bytes(s.pc(), codeShown)}
	stop.walk(s.engine)
	return stop, nil
}
