package faults

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

const quickWalks = 200

var (
	walks  = flag.Int("walks", quickWalks, "damaged walks for each runtime; more than the default also adds programs that are slow to build")
	seed   = flag.Uint64("seed", 1, "seeds the damage")
	shown  = flag.Int("show", 10, "how many different failures to show and save, for each runtime")
	replay = flag.String("replay", "", "the saved failure that TestReplay walks again")
)

var top, _ = filepath.Abs("../..")

func TestMain(m *testing.M) {
	// Each walk leaves megabytes of garbage beside a small heap.
	debug.SetGCPercent(800)
	m.Run()
}

// A trial is one damaged walk, as a failure saves it.
type trial struct {
	Stop       *sampler.Snapshot
	Damage     damage
	From       start
	Descriptor string
	// Lenient leaves honesty unchecked.
	Lenient bool
}

func (t *trial) judge(w *walker, clean *answer) (*answer, error) {
	got := w.walk(t.Damage, t.From, nil)
	if err := got.fault(); err != nil || t.Damage.changesValues() || t.Lenient {
		return got, err
	}
	if err := checkHonest(got, clean); err != nil {
		failed := slices.Compact(w.process.failed)
		return got, fmt.Errorf("%w\nreads failed at %q", err, failed[:min(3, len(failed))])
	}
	return got, nil
}

func newWalker(t *testing.T, descriptorPath string) *walker {
	w := new(walker)
	if descriptorPath != "" {
		loaded, err := descriptor.Load(descriptorPath)
		if err != nil {
			t.Fatal(err)
		}
		w.options.Descriptors = []*descriptor.Descriptor{loaded}
	}
	return w
}

// abandon ends the tests with every goroutine's trace, since a walk cannot be stopped.
func abandon(used cost, advice string) {
	debug.SetTraceback("all")
	panic(fmt.Sprintf("a walk runs away, with %v so far. %s", used, advice))
}

// TestReplay walks the file of -replay, or else tries saving and replaying.
func TestReplay(t *testing.T) {
	if *replay != "" {
		replayFile(t, *replay)
		return
	}
	skip.Without(t, described.tools...)
	r := &run{T: t, dir: t.TempDir()}
	var want string
	r.visit(form("custom_abi", "custom_abi", "abi.toml"), 1, func(w *walker, s subject, _ int) bool {
		clean := w.walk(damage{}, fromModules, nil)
		sp := w.process.Regs[target.AMD64.SP]
		made := &trial{Stop: w.process.Snapshot, Damage: damage{Holes: []span{{sp, target.WordSize}}}, From: fromModules, Descriptor: s.descriptor}
		if want = w.walk(made.Damage, made.From, nil).String(); want == clean.String() {
			t.Error("the damage changes nothing")
		}
		t.Log(r.save(made))
		return true
	})
	if got := replayFile(t, r.savedPath()).String(); got != want {
		t.Errorf("the walk gave\n%s\nand its replay\n%s", want, got)
	}
}

func replayFile(t *testing.T, path string) *answer {
	var saved trial
	if err := sampler.ReadFile(path, &saved); err != nil {
		t.Fatal(err)
	}
	w := newWalker(t, saved.Descriptor)
	w.runaway = func(used cost) { abandon(used, "") }
	w.moveTo(saved.Stop)
	clean := w.walk(damage{}, fromStack, nil)
	got, err := saved.judge(w, clean)
	t.Logf("clean, with %v:\n%v\nharm: %+v\ndamaged, with %v:\n%v", clean.cost, clean, saved.Damage, got.cost, got)
	if err != nil {
		t.Error(err)
	}
	return got
}

// A run is all the walks of one runtime.
type run struct {
	*testing.T
	// dir has the programs, which a replay needs too.
	dir string

	walks, changed, stops int
	// steadyWalks and steadyChanged leave out a quick run's random stops.
	steadyWalks, steadyChanged int
	worst                      cost
	failures                   map[string]int // by kind
	reported                   map[string]bool
}

func (s suite) run(t *testing.T) {
	skip.Without(t, s.tools...)
	dir, err := os.MkdirTemp("", "jitbt-faults")
	if err != nil {
		t.Fatal(err)
	}
	r := &run{T: t, dir: dir, failures: map[string]int{}, reported: map[string]bool{}}
	subjects := slices.DeleteFunc(slices.Clone(s.subjects), func(s subject) bool { return s.slow && *walks <= quickWalks })
	for i, subject := range subjects {
		r.visit(subject, (*walks-r.walks+len(subjects)-i-1)/(len(subjects)-i), r.damage)
	}
	t.Logf("%d walks at %d stops, of which the damage changed %d; at worst %v; failures: %v", r.walks, r.stops, r.changed, r.worst, r.failures)
	if r.steadyChanged < r.steadyWalks/4 {
		t.Error("the damage misses what the walks read")
	}
	if len(r.failures) > 0 {
		t.Fail()
	} else {
		os.RemoveAll(dir)
	}
}

// command sees the top of the repository as $TOP.
func (r *run) command(ctx context.Context, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir = r.dir
	cmd.Env = append(cmd.Environ(), "TOP="+top, "HOME="+r.dir)
	return cmd
}

func (r *run) shell(script string) string {
	out, err := r.command(r.Context(), "sh", "-ec", shorthands+script).CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// visit shares a number of walks among the stops of a program.
func (r *run) visit(s subject, quota int, walkStop func(w *walker, s subject, count int) bool) {
	r.shell(s.build)
	words := strings.Split(strings.TrimSpace(r.shell(`printf '%s\n' `+s.command)), "\n")
	if s.descriptor != "" {
		s.descriptor = filepath.Join(r.dir, s.descriptor)
	}
	w := newWalker(r.T, s.descriptor)
	const walksPerStop, timeout = 200, 10 * time.Minute
	goal, stops := r.walks+quota, cmp.Or(s.stops, max(2, quota/walksPerStop))
	ctx, cancel := context.WithTimeout(r.Context(), timeout+time.Duration(quota)*time.Second)
	defer cancel()
	s.Seed = *seed
	err := sampler.Visit(r.command(ctx, words...), s.StopPlan, func(process target.Process, thread target.Thread) bool {
		stop, err := sampler.NewSnapshot(process, thread)
		if err != nil {
			r.Error(err)
			return false
		}
		if w.moveTo(stop); walkStop(w, s, max(1, (goal-r.walks)/stops)) {
			stops--
		}
		return stops > 0
	})
	if w.space != nil {
		w.space.Close()
	}
	if err != nil || stops > 0 {
		r.Fatalf("%s ended with %d stops to go: %v", s.command, stops, err)
	}
}

// damage walks a stop many times, unless it has none of a runtime's frames.
func (r *run) damage(w *walker, s subject, count int) bool {
	current := &trial{Stop: w.process.Snapshot, Descriptor: s.descriptor}
	// A quick run must pass at whatever instruction it stops, and wherever objects happen to lie.
	quick := *walks <= quickWalks
	steady := !quick || s.Pause == 0
	w.runaway = func(used cost) { abandon(used, r.save(current)) }
	// The first walk pays for reading files.
	first := w.walk(damage{}, fromStack, nil)
	if first.panicked == "" && first.FaultedStack() == nil && !slices.ContainsFunc(slices.Concat(first.Lists()...), hasRuntimeFrame) {
		return false
	}
	r.stops++
	// The slow starts are few, and come in batches, since each needs its own clean walk.
	due := func(period int) int { return (r.walks+count+period-1)/period - (r.walks+period-1)/period }
	shares := [...]int{fromRuntimes: due(10), fromModules: 2 * due(1000)}
	shares[fromStack] = count - shares[fromRuntimes] - shares[fromModules]
	for from, count := range shares {
		if count <= 0 {
			continue
		}
		current.From, current.Damage = start(from), damage{}
		seen := &readings{index: map[site]int{}}
		w.walk(damage{}, current.From, seen)
		clean := w.walk(damage{}, current.From, nil)
		for range count {
			// Each walk has its own seed, so that no stop's damage depends on where earlier ones fell.
			v := damager{rand.New(rand.NewPCG(*seed, uint64(r.walks))), seen, current.Stop, clean.cost.reads}
			current.Damage = v.damage()
			current.Lenient = !steady || quick && current.Damage.dependsOnLayout()
			got, err := current.judge(w, clean)
			r.count(got, clean, steady)
			if err != nil {
				r.fail(s, current, err)
			}
		}
	}
	return true
}

func hasRuntimeFrame(stack report.Stack) bool {
	return slices.ContainsFunc(stack.Frames, func(frame *report.Frame) bool {
		return frame.Via == unwind.ViaRuntime || frame.Via == unwind.ViaGuess ||
			slices.ContainsFunc(frame.Calls, func(call unwind.Call) bool { return call.Runtime != "" })
	})
}

func (r *run) count(got, clean *answer, steady bool) {
	changed := 0
	if got.text.String() != clean.text.String() {
		changed = 1
	}
	if r.walks, r.changed = r.walks+1, r.changed+changed; steady {
		r.steadyWalks, r.steadyChanged = r.steadyWalks+1, r.steadyChanged+changed
	}
	r.worst = cost{max(r.worst.cpu, got.cost.cpu), max(r.worst.bytes, got.cost.bytes), max(r.worst.reads, got.cost.reads)}
}

func (r *run) fail(s subject, failed *trial, err error) {
	kind, _, _ := strings.Cut(err.Error(), ":")
	r.failures[kind]++
	// The second line says where a panic or a failed read was.
	_, cause, _ := strings.Cut(err.Error(), "\n")
	if cause, _, _ = strings.Cut(cause, `" "`); !r.reported[kind+cause] && len(r.reported) < *shown {
		r.reported[kind+cause] = true
		r.Errorf("%v\nin %s\n%s", err, s.command, r.save(failed))
	}
}

// save keeps a trial, and says how to replay it.
func (r *run) save(failed *trial) string {
	if err := sampler.WriteFile(r.savedPath(), failed); err != nil {
		return fmt.Sprint("It cannot be saved: ", err)
	}
	return "To replay: go test ./testsuite/faults -v -run TestReplay -replay " + r.savedPath()
}

func (r *run) savedPath() string { return filepath.Join(r.dir, fmt.Sprint("walk-", r.walks)) }
