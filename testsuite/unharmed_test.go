package testsuite

import (
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

func init() {
	commands["unharmed"] = (*script).unharmed
}

// processID matches what differs between two runs: ids, and the CPU in MI.
var processID = regexp.MustCompile(`(process |LWP |pid="|core=")\d+`)

// transcript feeds gdb all its input at once and returns all its output.
func transcript(r reporter, l launch, input string) string {
	var output strings.Builder
	cmd := l.command()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &output
	cmd.WaitDelay = hangLimit
	if err := cmd.Start(); err != nil {
		r.Fatalf("starting gdb: %v", err)
	}
	defer time.AfterFunc(hangLimit, func() { cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil {
		r.Fatalf("gdb died or hangs (%v) after:\n%s", err, abridge(output.String()))
	}
	rejectPythonErrors(r, output.String())
	return output.String()
}

func (s *script) unharmed(args []string) {
	s.usage(len(args) > 0, "unharmed COMMANDS ARG...")
	run := func(stock bool) string {
		output := transcript(s, launch{dir: s.MkAbs("."), stock: stock, args: args[1:]}, s.ReadFile(args[0]))
		return processID.ReplaceAllString(output, "${1}PID")
	}
	want, got := run(true), run(false)
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
		s.Fatalf("the plugin changes gdb's output (-stock +plugin):\n%s", diff)
	}
	io.WriteString(s.Stdout(), got)
}
