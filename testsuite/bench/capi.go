package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func init() {
	register("capi-capture", benchCapture)
	register("capi-print", benchPrint)
}

// buildWithLibrary runs shell commands in which cc compiles against the C library, with a frame for
// every call. $shared is the folder of the test suite.
func (w *workspace) buildWithLibrary(commands string) error {
	shared, err := filepath.Abs("testsuite")
	if err != nil {
		return err
	}
	_, err = w.run("sh", "-ec", `
		export CPATH="$0" LIBRARY_PATH="$0" LD_RUN_PATH="$0"
		shared=$1 flags="-O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls"
		cc() { gcc $flags "$@" -Wl,--no-as-needed -ljitbt -lgcc_s; }
		`+commands, w.build, shared)
	return err
}

func benchCapture(w *workspace) ([]comparison, error) {
	// Rules for code that can go away are checked at every capture, so each place has its own cost.
	hosts := map[string][]string{
		"the program":      {"./linked"},
		"a loaded library": {"./host", "./capture.so"},
		"ORC code":         {"./orc_host", "plain", "capi_capture.ll"},
	}
	capture := func(by string, depth int, place string) measurement {
		return func() (cost, error) {
			out, err := w.run("env", append([]string{"BY=" + by, "DEPTH=" + strconv.Itoa(depth)}, hosts[place]...)...)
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
	beside := func(peer string, depth int, place string, g goal) comparison {
		return comparison{
			what: fmt.Sprintf("capture, %d frames in %s", depth, place), against: peer,
			ours: capture("jitbt", depth, place), peer: capture(peer, depth, place), goal: g,
		}
	}
	err := w.buildWithLibrary(`
		cc -o linked "$shared/descriptor/programs/host.c" programs/capi_capture.c
		cc -o host "$shared/descriptor/programs/host.c"
		cc -o capture.so -shared -fPIC programs/capi_capture.c
		cc -o orc_host "$shared/registered/programs/orc_host.c" $(llvm-config-14 --cflags --ldflags --libs)
		clang-14 $flags -S -emit-llvm programs/capi_capture.c`)
	return []comparison{
		beside("libgcc", 20, "the program", atMostTimes(1)),
		beside("libgcc", 200, "the program", timesFaster(5)),
		beside("libgcc", 200, "a loaded library", timesFaster(5)),
		beside("libgcc", 200, "ORC code", timesFaster(5)),
		beside("libunwind", 20, "the program", atMostTimes(1)),
		beside("libunwind", 200, "the program", atMostTimes(1)),
		beside("libunwind", 200, "a loaded library", atMostTimes(1)),
	}, err
}

func benchPrint(w *workspace) ([]comparison, error) {
	const program, depth = "./capi_print", 20
	if err := w.buildWithLibrary(`cc -I"$shared/capi/programs" -o capi_print programs/capi_print.c`); err != nil {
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
	named := wantCounts{`capi_print\.c:\d+`: depth + 1}

	ours := func(mode string, withCapture bool) measurement {
		return func() (cost, error) {
			out, err := w.run(program, mode)
			if err != nil {
				return cost{}, err
			}
			last := out[strings.LastIndex(strings.TrimSpace(out), "\n")+1:]
			var capture, took time.Duration
			if _, err := fmt.Sscanf(last, "%d ns, %d ns", &capture, &took); err != nil {
				return cost{}, fmt.Errorf("no time in %q", excerpt(out))
			}
			if withCapture {
				took += capture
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
	whole := slices.Collect(maps.Keys(offsets))
	beside := func(what string, ours, peer measurement) comparison {
		return comparison{what: what, against: "addr2line", ours: ours, peer: peer, goal: atMostTimes(1)}
	}
	return []comparison{
		beside("a first print, down to _start", ours("whole", false), peer(whole...)),
		beside("the same with the first capture", ours("whole", true), peer(whole...)),
		beside("a first print, down to main", ours("own", false), peer(program)),
		beside("the same with the first capture", ours("own", true), peer(program)),
	}, nil
}
