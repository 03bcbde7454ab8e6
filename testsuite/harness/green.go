package harness

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
)

func init() {
	Commands["setprinted"] = (*Script).setPrinted
	Commands["green"] = (*Script).green
}

func (s *Script) setPrinted([]string) {
	for line := range strings.Lines(s.ReadFile(PrintedFile)) {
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

func (s *Script) green(args []string) {
	s.Usage(len(args) > 1, "green REPORT WANT...")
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
				CheckShape(s, t.Frames, frames)
			}
		}
	}
}
