// Package sourcemap tests the original places of calls in bundled JavaScript.
package sourcemap

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGDBBundles(t *testing.T) { harness.Run(t, "bundles", "NODE="+harness.RequireNode(t, "20")) }

// The command for scripts:
//
//	originals TRACE
//		Check that the JSON report in stdout has the places in cart.ts that node's own trace has, from the
//		second on. Their original names are stdout, with - for one that is not given.
func init() { harness.Commands["originals"] = originals }

var tracePlace = regexp.MustCompile(`(?m)^ +at .*?(/\S+cart\.ts:\d+:\d+)\)?$`)

func originals(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "originals TRACE")
	var report struct {
		Threads []struct {
			Frames []struct {
				Original *struct {
					Function, File string
					Line, Column   int
				}
			}
		}
	}
	s.Check(json.Unmarshal([]byte(s.ReadFile("stdout")), &report))
	var got, want, names []string
	for _, frame := range report.Threads[0].Frames {
		if at := frame.Original; at != nil {
			got = append(got, fmt.Sprintf("%s:%d:%d", at.File, at.Line, at.Column))
			names = append(names, map[bool]string{true: "-", false: at.Function}[at.Function == ""])
		}
	}
	for _, match := range tracePlace.FindAllStringSubmatch(s.ReadFile(args[0]), -1) {
		want = append(want, match[1])
	}
	if len(want) < 2 || len(got) != len(want) || !slices.Equal(got[1:], want[1:]) {
		s.Fatalf("got %q, and node has %q", got, want)
	}
	fmt.Fprintln(s.Stdout(), strings.Join(names, " "))
}
