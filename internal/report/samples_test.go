package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/unwind"
)

// stackOfScripts takes the functions outermost first, each perhaps with ":LINE".
func stackOfScripts(names ...string) (stack Stack) {
	for i := range names {
		name, line, _ := strings.Cut(names[len(names)-1-i], ":")
		call := unwind.Call{Runtime: "toy", Function: name, File: "a.toy", Line: 1}
		_, _ = fmt.Sscan(line, &call.Line)
		stack.Frames = append(stack.Frames, &Frame{Calls: []unwind.Call{call}})
	}
	return stack
}

func keepAsIs(frame *Frame) *Frame { return frame }

func TestSamplesAsText(t *testing.T) {
	samples := &Samples{Report: Report{PID: 7, Command: "toy"}, Looks: 20, ThreadsSeen: 3}
	thread := samples.NewThread(7, "main")
	for calls, count := range map[string]int{"main parse:4": 4, "main parse:5": 2, "main walk": 1, "main walk walk visit walk visit leaf": 1} {
		for range count {
			samples.Add(thread, stackOfScripts(strings.Fields(calls)...), keepAsIs)
		}
	}
	cut := stackOfScripts("main", "parse:4")
	cut.Stop = "no table"
	samples.Add(thread, cut, keepAsIs)
	samples.AddUnread(thread, "too quick")

	var tree, collapsed strings.Builder
	_, _ = WriteSamples(&tree, samples, Options{Fold: true}), WriteCollapsed(&collapsed, samples, Options{})
	want := strings.ReplaceAll(`Process 7: toy
20 looks in 0.0 s: 10 samples of 1 running thread; 2 idle threads left out.

Running, as a share of the looks:
 50.0%  thread 7 "main"

Hottest lines:
 50.0%  parse at a.toy:4
 20.0%  parse at a.toy:5
 10.0%  leaf at a.toy:1
 10.0%  walk at a.toy:1

 Total    Self  Calls, outermost first
 80.0%          |- main at a.toy:1
 60.0%   60.0%  |  |- parse at a.toy:4 (40.0%), :5 (20.0%)
 20.0%   10.0%  |  ~- walk at a.toy:1 [recursion]
 10.0%          |     visit at a.toy:1 [recursion]
 10.0%   10.0%  |     leaf at a.toy:1
 10.0%          |- [cut short]
 10.0%          |  main at a.toy:1
 10.0%   10.0%  |  parse at a.toy:4
 10.0%   10.0%  ~- [not read]

Why samples are cut short:
 10.0%  no table

Why samples are not read:
 10.0%  too quick

Runtimes' own frames, recursions and small shares are folded (--full shows them).
`, "~", "`")
	if tree.String() != want {
		t.Errorf("got\n%swant\n%s", &tree, want)
	}
	want = "[cut_short];main;parse 1\n[not_read] 1\nmain;parse 6\nmain;walk 1\nmain;walk;walk;visit;walk;visit;leaf 1\n"
	if collapsed.String() != want {
		t.Errorf("got\n%swant\n%s", &collapsed, want)
	}
}

// A recursion with two call sites seldom has the same stack twice.
func TestSamplesAreBounded(t *testing.T) {
	const count = 3000
	random, sites := rand.New(rand.NewPCG(1, 2)), stackOfScripts("fib:2", "fib:3").Frames
	samples := &Samples{Looks: count}
	for i := range count {
		stack := Stack{Stop: fmt.Sprint("cannot read ", i)}
		for range 300 {
			stack.Frames = append(stack.Frames, sites[random.IntN(2)])
		}
		thread := samples.NewThread(i, "")
		samples.Add(thread, stack, keepAsIs)
		samples.Retire(thread)
	}
	total := 0
	for _, n := range samples.All() {
		total += n
	}
	if total != count || samples.roots[tooManyFrames] == nil || len(samples.nodes) > limits.SampledFrames ||
		len(samples.roots) > maxReasons+2 || len(samples.threads) > maxRetired || len(samples.frames) != 2 {
		t.Errorf("%d samples in %d nodes, under %d roots, of %d threads", total, len(samples.nodes), len(samples.roots), len(samples.threads))
	}
	var tree strings.Builder
	if _ = WriteSamples(&tree, samples, Options{Fold: true}); strings.Count(tree.String(), "\n") > 30 {
		t.Error(&tree)
	}
}

func TestShortName(t *testing.T) {
	for name, want := range map[string]string{
		"main":                         "main",
		"a::b(int, char const*) const": "a::b",
		"v8::internal::(anonymous namespace)::Invoke(v8::internal::Isolate*) [clone .cold]":   "v8::internal::(anonymous namespace)::Invoke",
		"std::vector<int, std::allocator<int> >::push_back(int&&)":                            "std::vector::push_back",
		"v8::MaybeHandle<v8::Object> v8::(anonymous namespace)::Helper<false>(v8::Isolate*)":  "v8::(anonymous namespace)::Helper",
		"f(void (*)(int))::{lambda(int)#1}::operator()(int) const":                            "f::{lambda#1}::operator()",
		"std::ostream& std::operator<< <std::char_traits<char> >(std::ostream&, char const*)": "std::operator<<",
		"a::operator<(a const&)":                   "a::operator<",
		"a<b>::operator->() const":                 "a::operator->",
		"operator new(unsigned long)":              "operator new",
		"a::operator bool() const":                 "a::operator bool",
		"non-virtual thunk to a::run(int)":         "non-virtual thunk to a::run",
		"<alloc::vec::Vec<T> as core::Drop>::drop": "<alloc::vec::Vec<T> as core::Drop>::drop",
		"main.(*Server).Serve":                     "main.(*Server).Serve",
		"cut<std::vector<int":                      "cut<std::vector<int",
		"odd>name(":                                "odd>name(",
	} {
		if got := shortName(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func FuzzShortName(f *testing.F) {
	f.Add("void a<b>::operator()(int) const")
	f.Fuzz(func(t *testing.T, name string) {
		if short := shortName(name); len(short) > len(name) || short == "" && name != "" {
			t.Errorf("%q is %q", name, short)
		}
	})
}
