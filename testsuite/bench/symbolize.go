package main

import (
	"debug/elf"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/go-cmp/cmp"
)

func init() { register("symbolize", benchSymbolize) }

// sourceLine matches "file.c:12" in the output of either side.
var sourceLine = regexp.MustCompile(`[\w.-]+\.\w+:[1-9]\d*`)

func benchSymbolize(w *workspace) ([]comparison, error) {
	const libc, llvm, count = "/lib/x86_64-linux-gnu/libc.so.6", "llvm-symbolizer-14", 10_000
	addresses, err := scatteredAddresses(libc, count)
	if err != nil {
		return nil, err
	}
	reference, _, err := w.feed(addresses, llvm, "--obj", libc)
	if err != nil {
		return nil, err
	}
	want := sourceLine.FindAllString(reference, -1)
	if len(want) < count/2 {
		return nil, errors.New("libc has no debug information; install libc6-dbg")
	}
	check := func(out string) error {
		if diff := cmp.Diff(want, sourceLine.FindAllString(out, -1)); diff != "" {
			return fmt.Errorf("lines differ (-%s +this run):\n%s", llvm, excerpt(diff))
		}
		return nil
	}
	return []comparison{{
		what: "symbolize, 10,000 addresses in libc", against: "llvm-symbolizer",
		ours: w.wholeProcess(addresses, check, w.jitbt(), "symbolize", "--exe", libc),
		peer: w.wholeProcess(addresses, check, llvm, "--obj", libc),
		goal: atMostTimes(1),
	}}, nil
}

// scatteredAddresses lists addresses from all over a file's code, one a line, out of order.
func scatteredAddresses(path string, count uint64) (string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	const stride = 7919 // a prime, so that every place comes up once
	text := file.Section(".text")
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, "%#x\n", text.Addr+text.Size*(i*stride%count)/count)
	}
	return list.String(), nil
}
