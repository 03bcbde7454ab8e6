package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/target"
)

// A host is gdb, as the shim's callbacks show it. python/jitbt/queries.py answers the queries.
// Names and paths come as bytes, since a JSON string cannot hold invalid UTF-8.
type host struct {
	read  func(p []byte, addr target.Addr) bool
	query func(question []byte) []byte
}

// ask makes a query, which is a name and its arguments.
func ask[T any](h host, query ...any) (T, error) {
	var answer struct {
		Result T
		Error  *string
	}
	question, _ := json.Marshal(query)
	err := json.Unmarshal(h.query(question), &answer) // there is none after Ctrl-C
	if answer.Error != nil {
		err = errors.New(*answer.Error)
	}
	return answer.Result, err
}

// text makes a query whose failure is as good as an empty answer.
func (h host) text(query ...any) string {
	text, _ := ask[[]byte](h, query...)
	return string(text)
}

// output runs a gdb command, which must hold nothing from the target.
func (h host) output(command string) string { return withoutMIRecords(h.text("execute", command)) }

// commandsAreWaiting reports whether a breakpoint's commands are about to run. Until they do, output gives nothing.
func (h host) commandsAreWaiting() bool {
	waiting, _ := ask[bool](h, "commands_waiting")
	return waiting
}

// withoutMIRecords mends what gdb 18 gives Python under MI, where each line is a record such as ~"text\n".
func withoutMIRecords(output string) string {
	var text strings.Builder
	for record := range strings.Lines(output) {
		if record[0] == '=' || record[0] == '*' {
			continue
		}
		part, err := strconv.Unquote(escapeInMI.Replace(strings.TrimSuffix(record[1:], "\n")))
		if err != nil || record[0] != '~' && record[0] != '&' {
			return output
		}
		text.WriteString(part)
	}
	return cmp.Or(text.String(), output)
}

var escapeInMI = strings.NewReplacer(`\\`, `\\`, `\e`, `\x1b`)

// parameter returns a setting. One that is off, or that this gdb lacks, is empty.
func (h host) parameter(name string) string { return h.text("parameter", name) }

// path makes what the user has typed absolute.
func (h host) path(word string) string { return h.text("path", word) }

func (h host) write(text string) error {
	_, err := ask[any](h, "write", text)
	return err
}

type gdbProcess struct {
	processID
	// Connection is "native", "core", another kind, or empty.
	Connection string
}

func (h host) process() gdbProcess {
	process, _ := ask[gdbProcess](h, "process")
	return process
}

// isLocal reports whether it is a live process on this machine, which we can ask directly.
func (p gdbProcess) isLocal() bool { return p.Connection == "native" && p.PID != 0 }

type gdbFrame struct {
	place
	Name []byte
	Line int
}

// frame returns the frame at a level, or nil if there is none. Without a level it is the selected one.
func (h host) frame(level *int) (*gdbFrame, error) { return ask[*gdbFrame](h, "frame", level) }

// gdbFiles lists the files that gdb uses, but for separate debug files.
type gdbFiles struct {
	Program  []byte
	Objfiles []objfile
	// program and paths are their local paths.
	program string
	paths   []string
}

type objfile struct {
	Name    []byte
	BuildID string
}

func (h host) files() *gdbFiles {
	files, _ := ask[gdbFiles](h, "files")
	files.program = localPath(string(files.Program))
	for _, file := range files.Objfiles {
		files.paths = append(files.paths, file.path())
	}
	return &files
}

func (f objfile) path() string { return localPath(string(f.Name)) }

// localPath returns the real path for one of gdb's, or nothing if it is on another machine.
func localPath(path string) string {
	if path == "" || strings.HasPrefix(path, "target:") {
		return ""
	}
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// A console hands a long text to gdb as it is written, in whole characters. The text must end with a line break.
type console struct {
	host    host
	pending []byte
}

func (c *console) Write(p []byte) (n int, err error) {
	if c.pending = append(c.pending, p...); len(p) > 0 && p[len(p)-1] < utf8.RuneSelf {
		err, c.pending = c.host.write(string(c.pending)), c.pending[:0]
	}
	return len(p), err
}
