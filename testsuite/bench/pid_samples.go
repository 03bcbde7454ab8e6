package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() { register("pid-samples", benchSamples) }

const benchLooks = 500

// benchSamples costs one more sample, as the difference between a run of many looks and a run of one.
func benchSamples(w *workspace) (comparisons []comparison, err error) {
	python, err := w.strippedPython()
	if err != nil {
		return nil, err
	}
	program := func(name string) string { return filepath.Join(w.dir, "programs", name) }
	for _, subject := range []struct {
		label   string
		command []string
	}{
		{"node 24", []string{sampler.NodePath("24"), program("spin.js")}},
		{"Python", []string{python, program("spin.py"), "0"}},
		{"Python, 1,000 threads asleep", []string{python, program("spin.py"), "1000"}},
	} {
		comparisons = append(comparisons, comparison{
			what: "a sample of " + subject.label, against: "a run of one look", goal: pauseUnder(2 * time.Millisecond),
			ours: func() (cost, error) {
				one, oneErr := w.sample(subject.command, 1)
				many, err := w.sample(subject.command, 1+benchLooks)
				return cost{(many.cpu - one.cpu) / benchLooks, many.peakMB}, errors.Join(oneErr, err)
			},
			peer: func() (cost, error) { return w.sample(subject.command, 1) },
		})
	}
	return comparisons, nil
}

var spinSamples = regexp.MustCompile(`(?m)^_start;.*(?:;down){20};spin\S* (\d+)$`)

// sample starts a program anew for each run, so that it does not spin through the other benchmarks.
func (w *workspace) sample(command []string, looks int) (cost, error) {
	subject, err := w.startServer(command[0], command[1:]...)
	if err != nil {
		return cost{}, err
	}
	defer subject.stop()
	check := func(out string) error {
		whole := 0
		for _, match := range spinSamples.FindAllStringSubmatch(out, -1) {
			count, _ := strconv.Atoi(match[1])
			whole += count
		}
		if whole < looks*9/10 {
			return fmt.Errorf("%d of %d looks have the whole stack:\n%s", whole, looks, excerpt(out))
		}
		return nil
	}
	return w.wholeProcess("", check, w.jitbt(), "pid", subject.pid, "--collapsed", "--samples", strconv.Itoa(looks))()
}
