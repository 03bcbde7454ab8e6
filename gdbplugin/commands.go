package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A command is one that the shim adds to gdb.
type command struct {
	Name string `json:"name"`
	// Completes ends the name of one of gdb's COMPLETE_ constants. "COMMAND" makes it the prefix of others.
	Completes string `json:"completes"`
	maxWords  int
	run       func(s *session, words []string) error
	Help      string `json:"help"`
}

const (
	anyNumber = math.MaxInt
	// wholeLine is the maxWords of a command that takes what was typed as one word, quotes and all.
	wholeLine = math.MaxInt - 1
)

// repeating are the commands that an empty line runs again.
var repeating = []string{"jitbt up", "jitbt down", "jitbt list"}

// commands lists them, each after its prefix. A new one needs only a row here.
func commands() []command {
	return []command{
		{"jitbt", "COMMAND", anyNumber, prefix("command", "jitbt", "help jitbt"), `Show stacks through JIT-compiled code.

Plain "bt" already does. These commands do it faster, and tell how it was done.`},

		{"jitbt bt", "NONE", anyNumber, (*session).backtrace, `Print the whole stack, native and script frames together, much faster than "bt".
Usage: jitbt bt [N | -N] [--all] [--brief] [--green] [--script] [--json] [--values] [--locals] [--search DIR]

  N, -N      only the innermost, or outermost, N calls
  --all      every thread
  --brief    every thread in short: those that matter first, and a line for each other
  --green    also the threads that a runtime schedules itself, such as Haskell's
  --script   script frames only
  --json     JSON, for programs to read
  --values   accepted as by "jitbt pid", but changes nothing
  --locals   also the script calls' variables, and one level of fields
  --search   from now on, find a core's files by build id anywhere below DIR

"set print frame-arguments" decides what is shown of arguments, in JSON too.`},

		{"jitbt up", "NONE", 1, (*session).up, `Select the script call that made the selected one, passing over native frames.
Usage: jitbt up [N]

Unlike "up", it reaches each of the inlined or interpreted calls in one frame.
N is how many calls to go. With 0 it shows the current one.`},

		{"jitbt down", "NONE", 1, (*session).down, `Select the script call that the selected one has made, passing over native frames.
Usage: jitbt down [N]`},

		{"jitbt list", "NONE", wholeLine, (*session).list, `List the source of the selected script call, or else of the nearest one up the stack.
Usage: jitbt list [LINE | FIRST,LAST | .]

Alone, it lists around the current line, and then goes on. "." goes back there.
The text is the process's own copy, if the runtime keeps one. Otherwise it is
the file, which "directory" and "set substitute-path" help to find.`},

		{"jitbt locals", "NONE", 0, (*session).locals, `Show the arguments and variables of the selected script call, or else of the nearest one up the stack.
Usage: jitbt locals`},

		{"jitbt print", "NONE", wholeLine, (*session).print, `Print a script variable, or a part of one.
Usage: jitbt print PATH

PATH is a name and any number of steps, as in order.items[0].sku or headers["host"].
Only memory is read: a getter or a proxy is named, and never run.
"set print elements" and "set print max-depth" say how much is printed.`},

		{"jitbt status", "NONE", 0, (*session).status, `Show the runtimes that were found, and what is unsupported and why.
Usage: jitbt status`},

		{"jitbt explain", "NONE", 1, (*session).explain, `Show how a frame was unwound: the rule, the CFA, and where each register came from.
Usage: jitbt explain [N]

N is the frame's number in "bt". The default is the selected frame.`},

		{"jitbt load", "FILENAME", anyNumber, (*session).load, `Load a frame descriptor, or a file in which a JIT has named its code.
Usage: jitbt load [--perf-map | --jitdump] FILE

A descriptor stays for all later runs; load it again after editing it.
A perf map or jitdump holds for one process, and a live one's are found without this.`},

		{"jitbt version", "NONE", 0, (*session).version, "Show jitbt's version.\nUsage: jitbt version"},
		{"jitbt help", "NONE", 1, (*session).help, "List these commands, or describe one.\nUsage: jitbt help [COMMAND]"},
		{"set jitbt", "COMMAND", anyNumber, prefix("setting", "set jitbt", "show jitbt guess"), "jitbt's settings."},
		{"show jitbt", "COMMAND", anyNumber, prefix("setting", "show jitbt", "show jitbt guess"), "jitbt's settings."},
	}
}

func findCommand(name string) *command {
	all := commands()
	if at := slices.IndexFunc(all, func(c command) bool { return c.Name == name }); at >= 0 {
		return &all[at]
	}
	return nil
}

// An unexpected is a word that a command does not take.
type unexpected string

func (word unexpected) Error() string { return `unexpected "` + string(word) + `"` }

func (s *session) run(name string, words []string, line string) (err error) {
	c := findCommand(name)
	if line = strings.TrimSpace(line); c.maxWords == wholeLine && line != "" {
		words = []string{line}
	}
	if len(words) > c.maxWords {
		err = unexpected(words[c.maxWords])
	} else {
		err = c.run(s, words)
	}
	if errors.As(err, new(unexpected)) {
		return fmt.Errorf(`%w; see "help %s"`, err, name)
	}
	return err
}

// parseNumber takes a huge number for the largest that fits.
func parseNumber(word string) (int, bool) {
	number, err := strconv.ParseInt(word, 10, 32)
	return int(number), !errors.Is(err, strconv.ErrSyntax)
}

// openForCommand turns to the selected thread, and fails unless it can be walked.
func (s *session) openForCommand() error {
	if err := s.remakeFrames(); err != nil {
		return err
	}
	if s.arch == nil {
		return cmp.Or(s.architecture.err, errors.New("this process is not supported"))
	}
	s.readDetail()
	return nil
}

// prefix is run for words that name nothing below it. Without any, it does what the gdb command alone does.
func prefix(what, name, alone string) func(*session, []string) error {
	return func(s *session, words []string) error {
		if len(words) > 0 {
			return fmt.Errorf(`no %s "%s"; see "help %s"`, what, strings.Join(words, " "), name)
		}
		return s.host.write(s.host.output(alone))
	}
}

func (s *session) status([]string) error {
	switch err := s.openForCommand(); {
	case errors.Is(err, errNoProcess):
		return s.host.write("jitbt is loaded. There is no process or core yet.\n")
	case err != nil && err == s.architecture.err:
		return s.host.write(fmt.Sprintf("Unsupported: %v\n", err))
	case err != nil:
		return err
	}
	return s.host.write(s.engine().Status())
}

func (s *session) explain(words []string) error {
	var level *int
	if len(words) > 0 {
		number, ok := parseNumber(words[0])
		if level = &number; !ok {
			return unexpected(words[0])
		}
	}
	if err := s.openForCommand(); err != nil {
		return err
	}
	frame, err := s.host.frame(level)
	if err != nil {
		return err
	} else if frame == nil {
		return fmt.Errorf("there is no frame %d", *level)
	}
	walk := s.stack.walkTo(frame.place, new(unwind.Trace))
	if walk == nil {
		return fmt.Errorf("frame %d is one that only gdb has, such as a tail call; see \"jitbt bt\"", frame.Level)
	}
	return s.host.write(fmt.Sprintf("Frame %d: %s", frame.Level, s.engine().Explain(walk, s.detail)))
}

func (s *session) version([]string) error { return s.host.write("jitbt " + engine.Version + "\n") }

func (s *session) help(words []string) error {
	name := strings.Join(append([]string{"jitbt"}, words...), " ")
	if findCommand(name) == nil {
		return unexpected(words[0])
	}
	return s.host.write(s.host.output("help " + name))
}

func (s *session) load(words []string) (err error) {
	var flag string
	if len(words) > 0 && (words[0] == "--perf-map" || words[0] == "--jitdump") {
		flag, words = words[0], words[1:]
	}
	switch {
	case len(words) == 0:
		return errors.New(`a file is needed; see "help jitbt load"`)
	case len(words) > 1 && strings.HasPrefix(words[0], "--"):
		return unexpected(words[0])
	case len(words) > 1:
		return unexpected(words[1])
	}
	path := s.host.path(words[0])
	if flag == "" {
		err = s.settings.loadDescriptor(path)
	} else {
		err = s.settings.loadSideFile(s.host.process().processID, path, flag == "--perf-map")
	}
	if err != nil {
		return err
	}
	s.startOver()
	s.giveNotices()
	return s.host.write("Loaded " + report.Escape(path) + "\n")
}
