package main

import (
	"errors"
	"fmt"
	"log"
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
	"github.com/jitbt/jitbt/jitframes/guess/guesstest"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() {
	register("guess", heldOutSet.score)
	register("guess-tuning", tuningSet.score)
}

const (
	stopsPerSubject  = 200
	placesPerLibrary = 2000
	betweenStops     = 3 * time.Millisecond
	warmUp           = 3 * time.Second
)

// A subject is a busy program whose stacks are known.
type subject struct {
	what    string
	command []string
	// hidden names a library to pass off as generated code.
	hidden string
	// thread starts the name of the busy thread, unless that is the first.
	thread string
}

// A guessSet is code to guess in. The held-out one must never be used to work out a
// rule: code that has been moves to the other, and new code takes its place.
type guessSet struct {
	name      string
	subjects  []subject
	libraries []string
}

const x64Libraries, arm64Libraries = "/usr/lib/x86_64-linux-gnu/", "/usr/aarch64-linux-gnu/lib/"

var tuningSet = guessSet{"tuning", []subject{
	{what: "SpiderMonkey 102, all tiers", command: strings.Fields("js102 programs/busy.js")},
	{what: "SpiderMonkey 102, Baseline", command: strings.Fields("js102 --no-ion programs/busy.js")},
	{what: "SpiderMonkey 78, all tiers", command: strings.Fields("js78 programs/busy.js")},
	{what: "clang's own code", command: strings.Fields("clang-14 -fsyntax-only -fconstexpr-steps=2000000000 programs/busy.cc"), hidden: "libclang-cpp"},
	{what: "liblzma", command: strings.Fields("xz -T1 -c /dev/urandom -f"), hidden: "liblzma"},
}, []string{x64Libraries + "libc.so.6", x64Libraries + "libstdc++.so.6", x64Libraries + "libmozjs-102.so.0", arm64Libraries + "libc.so.6"}}

var heldOutSet = guessSet{"held out", []subject{
	{what: "node 20", command: []string{sampler.NodePath("20"), "programs/busy.js"}},
	{what: "JDK 17", command: []string{sampler.JDK("17") + "/bin/java", "programs/Busy.java"}, thread: "busy"},
	{what: "SQLite", command: []string{"sqlite3", ":memory:", ".read programs/busy.sql"}, hidden: "libsqlite3"},
	{what: "OpenSSL", command: strings.Fields("openssl speed -seconds 600 ecdsap384"), hidden: "libcrypto"},
}, []string{
	x64Libraries + "libapt-pkg.so.6.0", x64Libraries + "libsqlite3.so.0", x64Libraries + "libLLVM-14.so.1",
	arm64Libraries + "libstdc++.so.6", arm64Libraries + "libasan.so.8", arm64Libraries + "libgomp.so.1",
}}

// A score counts stops by how the guessed stack compares with the true one, and
// their generated frames by whether a step from the true registers finds the caller.
type score struct {
	whole, stopped, wrong int
	frames, proved        int
}

func (s *score) total() int { return s.whole + s.stopped + s.wrong }

// score prints tables of its own, since it counts and does not time.
func (set guessSet) score(w *workspace) ([]comparison, error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nGuessing, %s\tstops\tright to the root\tstopped with a reason\twrong\tframes proved\n", set.name)
	for _, subject := range set.subjects {
		s, err := subject.score(w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", subject.what, err)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d of %d\n", subject.what, s.total(), s.whole, s.stopped, s.wrong, s.proved, s.frames)
	}
	fmt.Fprintf(table, "\nOver stale words, %s\tframes\tproved\tstopped with a reason\twrong\n", set.name)
	for _, path := range set.libraries {
		s, err := guesstest.ScoreLibrary(path, placesPerLibrary)
		if err != nil {
			return nil, err
		}
		for _, wrong := range s.Wrong {
			log.Printf("%s: %s", path, wrong)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", path, s.Proved+s.Stopped+len(s.Wrong), s.Proved, s.Stopped, len(s.Wrong))
	}
	return nil, table.Flush()
}

func (s subject) score(w *workspace) (result score, err error) {
	cmd := exec.Command(s.command[0], s.command[1:]...)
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
	guessing := &unwind.Walker{Space: object.NewSpace(withoutModule{process, s.hidden})}
	guessing.Unwinders = []unwind.Unwinder{inModules{knowing.Walker, guessing.Space}, guess.New(guessing.Space, true)}
	defer guessing.Space.Close()

	for tries := 0; result.total() < stopsPerSubject && err == nil; tries++ {
		if tries > 20*stopsPerSubject {
			return result, errors.New("too few stops have generated code and a known stack")
		}
		time.Sleep(betweenStops)
		err = process.WhileStopped(func(threads []target.Thread) error {
			knowing.Space.Mem.Invalidate()
			guessing.Space.Mem.Invalidate()
			if i := slices.IndexFunc(threads, func(t target.Thread) bool { return strings.HasPrefix(t.Name, s.thread) }); i >= 0 {
				result.add(s.what, knowing.Walker, guessing, threads[i].Regs)
			}
			return nil
		})
	}
	return result, err
}

// add scores a stop, if its stack holds generated code and is known to the root with no guess.
func (s *score) add(what string, knowing, guessing *unwind.Walker, regs target.Registers) {
	truth, complete := framesOf(knowing.Start(regs, true))
	isGenerated := func(frame unwind.Frame) bool { return guessing.Space.IsGenerated(frame.LookupPC()) }
	isGuessed := func(frame unwind.Frame) bool { return frame.Via == unwind.ViaGuess }
	if !complete || slices.ContainsFunc(truth, isGuessed) || !slices.ContainsFunc(truth, isGenerated) || hidesCall(truth) {
		return
	}
	guessed, complete := framesOf(guessing.Start(regs, true))
	samePC := func(a, b unwind.Frame) bool { return a.PC == b.PC }
	isWrong := len(guessed) > len(truth) || !slices.EqualFunc(guessed, truth[:len(guessed)], samePC) || complete && len(guessed) < len(truth)
	for i, frame := range truth[:len(truth)-1] {
		if !isGenerated(frame) {
			continue
		}
		s.frames++
		walk := guessing.Start(frame.Regs, frame.Interrupted)
		if walk.Next(); walk.Caller() == nil {
			continue
		}
		if walk.Caller().PC == truth[i+1].PC {
			s.proved++
		} else {
			isWrong = true
			log.Printf("%s: the caller of %v is %v, and not %v", what, frame.PC, truth[i+1].PC, walk.Caller().PC)
		}
	}
	switch {
	case isWrong:
		s.wrong++
	case complete:
		s.whole++
	default:
		s.stopped++
	}
}

// hidesCall reports whether the JVM's interpreter has called into the JVM. It does so from a
// subroutine, whose live return address a guess shows and the JVM's own frames do not.
func hidesCall(frames []unwind.Frame) bool {
	for i, frame := range frames[1:] {
		if frames[i].Runtime == nil && frame.Runtime != nil && frame.Runtime.Info().Name == "hotspot" &&
			slices.ContainsFunc(frame.Activation.Calls(&frame), func(call unwind.Call) bool { return call.Kind == "interpreted" }) {
			return true
		}
	}
	return false
}

func framesOf(walk *unwind.Walk) (frames []unwind.Frame, complete bool) {
	for walk.Next() {
		frames = append(frames, *walk.Frame())
	}
	return frames, walk.Err() == nil
}

// inModules leaves to a runtime the code that it has in its own file, as V8 has its builtins.
type inModules struct {
	knowing *unwind.Walker
	space   *object.Space
}

func (m inModules) Info() unwind.Info { return unwind.Info{} }

func (m inModules) Owns(pc target.Addr) bool {
	return m.space.Module(pc) != nil && m.knowing.Owner(pc) != nil
}

func (m inModules) Unwind(step *unwind.Step) (unwind.Activation, error) {
	return m.knowing.Owner(step.Frame.LookupPC()).Unwind(step)
}

// A withoutModule process shows a library as anonymous memory.
type withoutModule struct {
	target.Process
	library string
}

func (d withoutModule) Mappings() ([]target.Mapping, error) {
	mappings, err := d.Process.Mappings()
	mappings = slices.Clone(mappings)
	for i, mapping := range mappings {
		if d.library != "" && strings.Contains(mapping.Path, d.library) {
			mappings[i].Path = ""
		}
	}
	return mappings, err
}
