package why

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
)

func TestAwaitsInNode(t *testing.T)         { awaitsInNode(t, "20") }
func TestVersionsAwaitsInNode(t *testing.T) { onEach(t, awaitsInNode, "22", "24", "25", "26") }

func awaitsInNode(t *testing.T, major string) {
	checkScenes(t, harness.RequireNode(t, major), harness.Program("awaits.js"))
}

func TestAwaitsInPython(t *testing.T) {
	checkScenes(t, sampler.DebianPython, harness.Program("awaits.py"))
}

func TestVersionsAwaitsInPython(t *testing.T) {
	onEach(t, func(t *testing.T, version string) {
		checkScenes(t, sampler.CondaPython(version), harness.Program("awaits.py"))
	},
		"3.10", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15")
}

// A scene is what a program says of its own async callers.
type scene struct {
	Scene string
	Calls []string
}

// next waits until the program has printed a scene and reads its input. It returns nil at the end.
func (r *running) next(t *testing.T) (found *scene) {
	if !r.lines.Scan() {
		return nil
	}
	if err := json.Unmarshal(r.lines.Bytes(), &found); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(harness.HangLimit); ; time.Sleep(time.Millisecond) {
		if call, _ := os.ReadFile("/proc/" + r.pid + "/syscall"); strings.HasPrefix(string(call), "0 0x0 ") {
			return found
		} else if time.Now().After(deadline) {
			t.Fatalf("the program does not read its input, but is at %s", call)
		}
	}
}

func checkScenes(t *testing.T, args ...string) {
	program, count := start(t, args...), 0
	for want := program.next(t); want != nil; want = program.next(t) {
		checkAsync(t, parse(t, jitbt(t, "pid", "--json", "--thread", program.pid, program.pid)), want)
		program.input.Write([]byte{0})
		count++
	}
	if err := program.cmd.Wait(); err != nil || count == 0 {
		t.Fatalf("after %d scenes: %v", count, err)
	}
}

// checkAsync also wants the calls between the last script call and the native frames that are left.
func checkAsync(t *testing.T, found document, want *scene) {
	t.Helper()
	var calls []string
	frames := found.Threads[0].Frames
	for i, f := range frames {
		if f.Async {
			calls = append(calls, f.String())
			if i+1 == len(frames) || frames[i-1].Runtime == "" || slices.ContainsFunc(frames[i:], func(f call) bool { return f.Runtime != "" && !f.Internal && !f.Async }) {
				t.Errorf("%s: %v is out of place", want.Scene, f)
			}
		}
	}
	if diff := cmp.Diff(want.Calls, calls, cmpopts.EquateEmpty()); diff != "" || !found.Threads[0].Complete {
		t.Errorf("%s: the async callers differ (-runtime +jitbt):\n%s", want.Scene, diff)
	}
}

// count has gdb print how many of the script calls have a name.
func count(name string) string {
	command := "print 0"
	for n := range 20 {
		command += fmt.Sprintf(" + $_script_caller_is(%q, %d)", name, n)
	}
	return command
}

func TestGDBAsyncCallersAreNoFrames(t *testing.T) {
	for name, args := range map[string][]string{
		"node":   {harness.RequireNode(t, "20"), harness.Program("awaits.js"), "chain"},
		"python": {sampler.DebianPython, harness.Program("awaits.py"), "chain"},
	} {
		t.Run(name, func(t *testing.T) {
			program := start(t, args...)
			want := program.next(t)
			shown := gdb(t, []string{"-p", program.pid}, "jitbt bt --json", "jitbt bt", "bt",
				count("middle"), count("leaf"), "jitbt up 100")
			checkAsync(t, parse(t, shown[0]), want)
			if lines := regexp.MustCompile(`(?m)^    \w+ \[\w+, async] \(.*\) at .*awaits\.\w+:\d+$`).FindAllString(shown[1], -1); len(lines) != len(want.Calls) {
				t.Errorf("want %d async callers without numbers in:\n%s", len(want.Calls), shown[1])
			}
			number := regexp.MustCompile(`(?m)^#(\d+) .* in (?:__libc_start_main|_start)`)
			if own, plain := number.FindStringSubmatch(shown[1]), number.FindStringSubmatch(shown[2]); plain != nil && (own == nil || own[1] != plain[1]) {
				t.Errorf("the frames' numbers differ:\n%s\n%s", shown[1], shown[2])
			}
			if rest := strings.Join(shown[2:], ""); strings.Contains(rest, "middle") || !strings.Contains(rest, "$1 = 0\n$2 = 1\n") {
				t.Errorf("an async caller is taken for a frame:\n%s", rest)
			}
		})
	}
}

func TestAwaitsInCores(t *testing.T) {
	limit := harness.CoreLimit(t)
	for _, args := range [][]string{{harness.RequireNode(t, "20"), harness.Program("awaits.js"), "all"}, {sampler.DebianPython, harness.Program("awaits.py"), "group"}} {
		program := start(t, args...)
		want, pid := program.next(t), program.cmd.Process.Pid
		if err := errors.Join(unix.Prlimit(pid, unix.RLIMIT_CORE, limit, nil), unix.Tgkill(pid, pid, unix.SIGABRT)); err != nil {
			t.Fatal(err)
		}
		program.cmd.Wait()
		checkAsync(t, parse(t, jitbt(t, "core", "--json", harness.OnlyCore(t, program.cmd.Dir))), want)
	}
}
