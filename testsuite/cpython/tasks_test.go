package cpython

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestGDBTasks(t *testing.T)      { debian.run(t, "tasks") }
func TestVersionsTasks(t *testing.T) { runOnVersions(t, "tasks", nil) }

func init() { harness.Commands["tasks"] = checkTasks }

// A task is as programs/tasks.py writes it.
type task struct {
	ID                  int
	Name, State, Reason string
	Objects             []string
	WaitsFor            int `json:"waits_for"`
	// Calls have their names, places and whole-number arguments.
	Calls []string
}

// checkTasks is the command "tasks REPORT". The green threads in that JSON file must be just those of tasks.json.
func checkTasks(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "tasks REPORT")
	var want []task
	s.Check(json.Unmarshal([]byte(s.ReadFile("tasks.json")), &want))
	slices.SortFunc(want, func(a, b task) int { return cmp.Compare(a.ID, b.ID) })
	var report struct {
		Green struct {
			Stop    string
			Threads []struct {
				task
				Frames []struct {
					Function, File string
					Line           int
					Args           []struct{ Name, Value string }
				}
			}
		}
	}
	s.Check(json.Unmarshal([]byte(s.ReadFile(args[0])), &report))
	if green := report.Green; green.Stop != "" || len(green.Threads) != len(want) {
		s.Fatalf("%d tasks are listed, want %d: %s", len(green.Threads), len(want), green.Stop)
	}
	for i, got := range report.Green.Threads {
		for _, frame := range got.Frames {
			call := "?"
			if frame.File != "" {
				call = fmt.Sprintf("%s %s:%d", frame.Function, frame.File, frame.Line)
			}
			for _, arg := range frame.Args {
				if _, err := strconv.Atoi(arg.Value); err == nil {
					call += " " + arg.Name + "=" + arg.Value
				}
			}
			got.Calls = append(got.Calls, call)
		}
		if !reflect.DeepEqual(got.task, want[i]) {
			s.Fatalf("a task is\n%+v, want\n%+v", got.task, want[i])
		}
	}
}
