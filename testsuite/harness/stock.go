package harness

import (
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
)

func init() {
	Commands["sameasstock"] = (*Script).sameAsStock
}

// processID matches what differs between two runs: ids, and the CPU in MI.
var processID = regexp.MustCompile(`(process |LWP |pid="|core=")\d+`)

// transcript feeds gdb all its input at once and returns all its output.
func transcript(r Reporter, l Launch, input string) string {
	var output strings.Builder
	cmd := l.Command()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &output
	cmd.WaitDelay = HangLimit
	if err := cmd.Start(); err != nil {
		r.Fatalf("starting gdb: %v", err)
	}
	defer time.AfterFunc(HangLimit, func() { cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); err != nil {
		r.Fatalf("gdb died or hangs (%v) after:\n%s", err, Abridge(output.String()))
	}
	RejectPythonErrors(r, output.String())
	return output.String()
}

func (s *Script) sameAsStock(args []string) {
	s.Usage(len(args) > 0, "sameasstock COMMANDS ARG...")
	run := func(stock bool) string {
		output := transcript(s, Launch{Dir: s.MkAbs("."), Stock: stock, Args: args[1:]}, s.ReadFile(args[0]))
		return processID.ReplaceAllString(output, "${1}PID")
	}
	want, got := run(true), run(false)
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
		s.Fatalf("the plugin changes gdb's output (-stock +plugin):\n%s", diff)
	}
	io.WriteString(s.Stdout(), got)
}
