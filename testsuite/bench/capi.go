package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

func init() {
	register("capi-capture", benchCapture)
	register("capi-print", benchPrint)
}

// linkWithLibrary builds programs/NAME.c against the C library, with a frame for every call.
func (w *workspace) linkWithLibrary(name string) error {
	_, err := w.run("gcc", "-O2", "-g", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-o", name,
		"programs/"+name+".c", "-I"+w.build, "-L"+w.build, "-Xlinker", "-rpath="+w.build, "-ljitbt")
	return err
}

func benchCapture(w *workspace) ([]comparison, error) {
	capture := func(by string, depth int) measurement {
		return func() (cost, error) {
			out, err := w.run("./capi_capture", by, strconv.Itoa(depth))
			if err != nil {
				return cost{}, err
			}
			var took time.Duration
			var frames int
			if _, err := fmt.Sscanf(out, "%d ns, %d frames", &took, &frames); err != nil || frames <= depth {
				return cost{}, fmt.Errorf("want a time and over %d frames, got %q", depth, out)
			}
			return cost{cpu: took}, nil
		}
	}
	beside := func(peer string, depth int, g goal) comparison {
		return comparison{
			what: fmt.Sprintf("a warm capture, %d frames", depth), against: peer,
			ours: capture("jitbt", depth), peer: capture(peer, depth), goal: g, brief: true,
		}
	}
	return []comparison{
		beside("libgcc", 20, atMostTimes(1)), beside("libgcc", 200, timesFaster(5)),
		beside("libunwind", 20, atMostTimes(1)), beside("libunwind", 200, atMostTimes(1)),
	}, w.linkWithLibrary("capi_capture")
}

func benchPrint(w *workspace) ([]comparison, error) {
	const program, depth = "./capi_print", 20
	if err := w.linkWithLibrary("capi_print"); err != nil {
		return nil, err
	}
	listing, err := w.run(program, "addresses")
	if err != nil {
		return nil, err
	}
	offsets := map[string][]string{}
	for line := range strings.Lines(listing) {
		module, offset, _ := strings.Cut(strings.TrimSpace(line), " ")
		offsets[module] = append(offsets[module], offset)
	}
	named := tally{`capi_print\.c:\d+`: depth + 1}

	ours := func(mode string) measurement {
		return func() (cost, error) {
			out, err := w.run(program, mode)
			if err != nil {
				return cost{}, err
			}
			last := out[strings.LastIndex(strings.TrimSpace(out), "\n")+1:]
			var took time.Duration
			if _, err := fmt.Sscanf(last, "%d ns", &took); err != nil {
				return cost{}, fmt.Errorf("no time in %q", excerpt(out))
			}
			return cost{cpu: took}, named.check(out)
		}
	}
	// addr2line reads one file a run.
	peer := func(modules ...string) measurement {
		return func() (total cost, err error) {
			var all string
			for _, module := range modules {
				out, cpu, err := w.feed(strings.Join(offsets[module], "\n"), "addr2line", "-Cfi", "-e", module)
				if err != nil {
					return cost{}, err
				}
				all += out
				total.cpu += cpu
			}
			return total, named.check(all)
		}
	}
	return []comparison{{
		what: "a first trace, down to _start", against: "addr2line",
		ours: ours("whole"), peer: peer(slices.Collect(maps.Keys(offsets))...), goal: atMostTimes(1),
	}, {
		what: "the same without libc's frames", against: "addr2line",
		ours: ours("own"), peer: peer(program), goal: atMostTimes(1), brief: true,
	}}, nil
}
