package testsuite

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestGreen(t *testing.T) { runScripts(t, "green") }

func TestVersionsGreen(t *testing.T) {
	require(t, filepath.Join(condaGHC.bin, "ghc"))
	condaGHC.build(t, "g") // readies the compiler
	runScripts(t, "green_versions", "GHC_BIN="+condaGHC.bin)
}

// This file adds these commands:
//
//	told
//		Set a variable for each line NAME VALUE in "printed".
//	green REPORT WANT...
//		Check the green threads in the JSON file REPORT. Variables in the WANT files
//		are expanded. They have a paragraph for each thread: a line with its id, state,
//		reason, objects in any order and "for" the thread that it waits for; then
//		its frames. A thread's state may be "absent". Others must be complete too.
func init() {
	commands["told"] = (*script).told
	commands["green"] = (*script).green
}

func (s *script) told([]string) {
	for line := range strings.Lines(s.ReadFile(printedFile)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		s.Setenv(name, value)
	}
}

type greenThread struct {
	thread
	State, Reason string
	Objects       []string
	WaitsFor      int `json:"waits_for"`
}

func (t greenThread) status() []string {
	words := slices.Concat([]string{t.State}, strings.Fields(t.Reason), t.Objects)
	if t.WaitsFor != 0 {
		words = append(words, "for", strconv.Itoa(t.WaitsFor))
	}
	return words
}

func (s *script) green(args []string) {
	s.usage(len(args) > 1, "green REPORT WANT...")
	var report struct {
		Green struct{ Threads []greenThread }
	}
	s.Check(json.Unmarshal([]byte(s.ReadFile(args[0])), &report))
	threads := map[string]greenThread{}
	for _, t := range report.Green.Threads {
		if _, twice := threads[strconv.Itoa(t.ID)]; twice || t.Complete == (t.State == "running") {
			s.Fatalf("thread %d is listed twice, or is %s and stops with %q", t.ID, t.State, t.Stop)
		}
		threads[strconv.Itoa(t.ID)] = t
	}
	for _, file := range args[1:] {
		for paragraph := range strings.SplitSeq(os.Expand(strings.TrimSpace(s.ReadFile(file)), s.Getenv), "\n\n") {
			heading, frames, _ := strings.Cut(paragraph, "\n")
			id, want, _ := strings.Cut(heading, " ")
			t, listed := threads[id]
			if !listed {
				t.State = "absent"
			}
			got, wanted := t.status(), strings.Fields(want)
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(wanted))) {
				s.Fatalf("thread %s is %v, want %v", id, got, wanted)
			}
			if frames != "" {
				checkShape(s, t.Frames, frames)
			}
		}
	}
}
