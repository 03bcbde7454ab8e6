package dotnet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

// acts has the WANT lines of each, from Scene.Stop's caller to Tour.Play's callee. The runtime's trace gives the rest.
var acts = map[string]string{
	"tiers":       "Tour.Leaf [jit]; Tour.Warm [jit]",
	"osr":         "Tour.Loop [jit]",
	"callback":    "Tour.Compare [jit]; <<IL_STUB_ReversePInvoke>>; ...; <<IL_STUB_PInvoke>>; Tour.Sort [jit]",
	"unmanaged":   "Tour.Back [jit]; relay; Tour.Relay [jit]",
	"library":     "Tour.<>c.<Library>* [jit]; System.Array.ForEach [r2r]; Tour.<>c.<Library>* [jit]; System.Lazy`1.* [r2r] x3; Tour.Library [jit]",
	"generics":    "Shop.Outer`1.Inner`1.get_Größe [jit]; Shop.Outer`1.Inner`1.Visit [jit]",
	"instances":   "Tour.<>c.<Play>* [jit]; System.Collections.Generic.List`1.ConvertAll [jit]",
	"iterator":    "Tour.<Numbers>g__Local* [jit]; Tour.<Numbers>d__*.MoveNext [jit]",
	"stackalloc":  "Tour.Grow [jit] x2",
	"initializer": "Tour.Late..cctor [jit]; ...",
	"finally":     "Tour.Cleanup [jit-finally]; ...; Tour.Fail [jit]; Tour.Cleanup [jit]",
	"catch":       "Tour.Recover [jit-catch]; ...; Tour.Fail [jit]; Tour.Recover [jit]",
	"precompiled": "Tour.Broken.Dispose [jit]; *.List`1..ctor [r2r-finally]; ...; Tour.Broken.MoveNext [jit]; *.List`1..ctor [r2r]; Tour.Dispose [jit]",
	"fault":       "Tour.Guard [jit-filter]; ...; <<fault handler>>; Tour.Load [jit]; Tour.Guard [jit]",
	"range":       "Tour.Check [jit-filter]; ...; Tour.Pick [jit]; Tour.Check [jit]",
	"dynamic":     "emitted [jit]; Tour.Emit [jit]",
	"built":       "Made.First.Two [jit]; Tour.Build [jit]",
	"async":       "Pool.<Later>d__0.MoveNext [jit]",
	"thread":      "Tour.<>c.<Named>* [jit]",
	"file":        "Plugin.Run [jit] Plugin.cs:7; Tour.Enter [jit]",
	"memory":      "Plugin.Run [jit]; Tour.Enter [jit]",
	"symbols":     "Plugin.Run [jit] Plugin.cs:7; Tour.Enter [jit]",
	"embedded":    "Plugin.Run [jit] Plugin.cs:7; Tour.Enter [jit]",
	"collectible": "Plugin.Run [jit] Plugin.cs:7; Tour.Enter [jit]",
}

// A stop is what an act has printed.
type stop struct {
	thread int
	trace  string
}

func (a *app) stops() map[string]stop {
	stops := map[string]stop{}
	for _, m := range regexp.MustCompile(`(?m)^act (\w+) (\d+)\n((?:.*@.*\n)+)`).FindAllStringSubmatch(a.printed(), -1) {
		id, _ := strconv.Atoi(m[2])
		stops[m[1]] = stop{id, m[3]}
	}
	return stops
}

// trueCalls mends the runtime's trace where that is known not to be the stack.
func (a *app) trueCalls(act, trace string) []harness.Frame {
	calls, at := harness.ParseTrace(trace), func(function, text string) harness.Frame { return a.callAt(function, "Tour.cs", text) }
	// It hides a handler, and all down to the frame of the handler's method.
	fail := at("Tour.Fail", "void Fail()")
	switch act {
	case "finally":
		return slices.Insert(calls, 1, at("Tour.Cleanup", "finally { Scene"), fail)
	case "catch":
		return slices.Insert(calls, 1, at("Tour.Recover", "Exception) { Scene"), fail)
	case "precompiled":
		return slices.Insert(calls, 2, calls[2], at("Tour.Broken.MoveNext", "MoveNext()"))
	case "osr":
		// Where the JIT has put the call after the epilogue, it gives the method's last line.
		calls[1] = at("Tour.Loop", "900_000")
	case "range":
		// For code without an offset it gives the first line.
		calls[slices.IndexFunc(calls, func(f harness.Frame) bool { return f.Function == "Tour.Pick" })] = at("Tour.Pick", "items[index]")
	}
	return calls
}

func (a *app) checkAct(act string, at stop, threads []thread) thread {
	i := slices.IndexFunc(threads, func(t thread) bool { return t.ID == at.thread })
	if i < 0 || !threads[i].Complete {
		a.Fatalf("%s: thread %d is missing or cut short: %+v", act, at.thread, threads)
	}
	frames := threads[i].Frames
	checkCalls(a, frames, a.trueCalls(act, at.trace))
	want := harness.ExpandRepeats("...\nScene.Stop [jit]\n" + strings.ReplaceAll(acts[act], "; ", "\n"))
	// What follows the last listed call differs between versions.
	frames = harness.Without(frames, isPlumbing)
	calls, end := strings.Count(strings.Join(want, "\n"), " ["), 0
	for ; calls > 0 || want[len(want)-1] == "..." && frames[end].Native(); end++ {
		if frames[end].Script() {
			calls--
		}
	}
	harness.CheckShape(a, frames[:end], strings.Join(want, "\n"))
	return threads[i]
}

// TestVersionsTour checks each act by jitbt pid, and then that every other way shows the same.
func TestVersionsTour(t *testing.T) {
	onEachVersion(t, func(a *app) {
		names := slices.Sorted(maps.Keys(acts))
		cmd, pid := a.startTogether(names...)
		stops, live, want := a.stops(), a.threads("pid", pid), map[int]thread{}
		for _, act := range names {
			want[stops[act].thread] = a.checkAct(act, stops[act], live)
		}
		for act, label := range map[string]string{"osr": "the thread that plays osr", "thread": "Bestellungen prüfen, Nummer 7", "async": ".NET TP Worker"} {
			if got := want[stops[act].thread].Label; got != label {
				a.Errorf("the thread of %s is called %q, want %q", act, got, label)
			}
		}
		inGDB := func(view string, g *harness.Session) {
			for id, t := range want {
				selectThread(g, id)
				a.checkSame(view, g.AgreedStack().Frames, t.Frames)
			}
		}
		g := a.gdb("-p", pid)
		inGDB("gdb", g)
		selectThread(g, cmd.Process.Pid)
		g.CheckMI(g.WholeStack())
		a.checkILOffsets(g, stops["library"])
		code := g.ExecutableMemory()
		g.Run("detach")
		a.waitForStops(pid, len(names))

		small := a.createDump(pid, "normal")
		for _, core := range []string{a.createDump(pid, "withheap"), a.kernelCore(cmd)} {
			seen := 0
			for _, t := range a.threads("core", core) {
				if whole, ok := want[t.ID]; ok && t.Label == whole.Label {
					a.checkSame(core, t.Frames, whole.Frames)
					seen++
				} else if !t.Complete {
					a.Errorf("%s: thread %d is cut short: %s", core, t.ID, t.Stop)
				}
			}
			if seen != len(want) {
				a.Errorf("%s has %d of the %d threads under their names", core, seen, len(want))
			}
			g := a.gdb(a.launcher, core)
			g.Code = code
			inGDB("gdb on "+core, g)
		}
		a.checkSmallDump(small, stops, want)
	})
}

// checkILOffsets tests the bounds of ReadyToRun code, which has no PDB here.
func (a *app) checkILOffsets(g *harness.Session, at stop) {
	selectThread(g, at.thread)
	text := g.Run("bt")
	precompiled := regexp.MustCompile(`(?m)^(System\.(?:Lazy|Array).*)@:0:(\d+)$`).FindAllStringSubmatch(at.trace, -1)
	if len(precompiled) == 0 {
		a.Fatalf("no frame of the framework in:\n%s", at.trace)
	}
	for _, m := range precompiled {
		level := regexp.MustCompile(`#(\d+) .* ` + regexp.QuoteMeta(m[1]) + ` \[r2r\]`).FindStringSubmatch(text)[1]
		g.Expect("jitbt explain "+level, fmt.Sprintf(`IL offset %s\n`, m[2]))
	}
}

// checkSmallDump wants the same frames from a dump without the heap. It may lack what was only in memory, if it says so.
func (a *app) checkSmallDump(path string, stops map[string]stop, want map[int]thread) {
	threads := a.threads("core", path)
	for act, at := range stops {
		got := threads[slices.IndexFunc(threads, func(t thread) bool { return t.ID == at.thread })]
		frames := slices.Clone(want[at.thread].Frames)
		if slices.Contains([]string{"memory", "symbols", "embedded", "built", "dynamic"}, act) {
			text, _ := a.jitbt("core", path, "--thread", strconv.Itoa(at.thread))
			frames = harness.FoldNativeInlines(frames)
			i := 1 + slices.IndexFunc(frames, func(f harness.Frame) bool { return f.Function == "Scene.Stop" })
			if f := harness.FoldNativeInlines(got.Frames)[i]; f.Line == 0 && regexp.MustCompile(f.PC.String()[2:]+` in .* unknown: .*not in the core`).MatchString(text) {
				frames[i].File, frames[i].Line = "", 0
				if f.Function == "" {
					frames[i].Function = ""
				}
			}
		}
		// It lacks the list that tells the kind of a funclet.
		for i, f := range got.Frames {
			if f.Kind == "jit-funclet" {
				got.Frames[i].Kind = frames[slices.IndexFunc(frames, func(w harness.Frame) bool { return w.PC == f.PC })].Kind
			}
		}
		a.checkSame(act+" in a small dump", got.Frames, frames)
	}
}

func TestVersionsUnderGDB(t *testing.T) {
	t.Parallel()
	for _, major := range majors {
		t.Run(major, func(t *testing.T) {
			harness.Run(t, "gdb", "MAJOR="+major, "DOTNET="+sampler.DotNetPath(major), "APP="+requireApp(t, major))
		})
	}
}
