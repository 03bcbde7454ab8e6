package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jitbt/jitbt/internal/engine"
)

// jitbt runs the command in this process.
func jitbt(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errs strings.Builder
	status = run(append([]string{}, args...), strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), status
}

func TestMistakesGetOneLine(t *testing.T) {
	for line, want := range map[string]string{
		"":                          "a command is needed",
		"cor x":                     `unknown command "cor", perhaps for core`,
		"pid":                       "pid needs one process id",
		"pid node":                  `"node" is not a process id`,
		"pid 0":                     `"0" is not a process id`,
		"core a b":                  "core needs one core file",
		"core a --jsn":              "unknown flag: --jsn; see 'jitbt core --help'",
		"core a --thread 0":         "0 is not a thread id",
		"core \x1b[2J":              `\x1b[2J`,
		"symbolize 10":              "needs --exe",
		"symbolize --exe main.go 1": "main.go: not a 64-bit",
	} {
		stdout, stderr, status := jitbt("", strings.Fields(line)...)
		if status != exitFailed || stdout != "" || strings.Count(stderr, "\n") != 1 ||
			!strings.HasPrefix(stderr, "jitbt: ") || !strings.Contains(stderr, want) {
			t.Errorf("%q: status %d, stdout %q, stderr %q; want %q", line, status, stdout, stderr, want)
		}
	}
}

func TestVersion(t *testing.T) {
	for _, arg := range []string{"version", "--version"} {
		if stdout, _, status := jitbt("", arg); stdout != "jitbt "+engine.Version+"\n" || status != exitOK {
			t.Errorf("%s: %q, status %d", arg, stdout, status)
		}
	}
}

func TestFindPlugin(t *testing.T) {
	prefix := t.TempDir()
	bin := filepath.Join(prefix, "bin")
	if _, err := findPlugin(bin); err == nil || !strings.Contains(err.Error(), "plugin is missing") {
		t.Errorf("with no plugin: %v", err)
	}
	// Each place is preferred to the one before.
	for _, dir := range []string{filepath.Join(prefix, "lib", "jitbt"), bin} {
		want := filepath.Join(dir, pluginScript)
		if err := os.CopyFS(dir, fstest.MapFS{pluginScript: {}}); err != nil {
			t.Fatal(err)
		}
		if got, err := findPlugin(bin); got != want {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	}
}

func TestProgressLine(t *testing.T) {
	var terminal strings.Builder
	progress := progressLine{out: &terminal}
	progress.update("unpacking \acore", 1e6, 4e6)
	progress.update("unpacking \acore", 4e6, 4e6)
	want := eraseLine + wrapOff + `jitbt: unpacking \acore: 25% of 4.0 MB` + wrapOn + eraseLine
	if terminal.String() != want {
		t.Errorf("got %q, want %q", &terminal, want)
	}

	var pipe strings.Builder
	if newProgressLine(&pipe).update("unpacking", 1, 2); pipe.Len() > 0 {
		t.Errorf("a pipe got %q", &pipe)
	}
}
