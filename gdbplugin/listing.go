package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/listing"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A listPosition is where "jitbt list" goes on, while the same call is selected.
type listPosition struct {
	thread int
	frame  place
	index  int
	next   int
}

// sourceOf returns a call's script: the runtime's own copy, which is surely the one that runs, or else the file.
// A warning says why the file may be another.
func (s *session) sourceOf(call *unwind.Call) (text *listing.Text, warning string, err error) {
	isJavaScript := call.Column > 0
	var inMemory error
	if call.Source != nil {
		if text, inMemory = s.textInMemory(call); inMemory == nil {
			return text, "", nil
		}
	}
	if call.File == "" {
		return nil, "", cmp.Or(inMemory, errors.New("this call has no source file"))
	}
	var onDisk string
	file, err := s.sourcePath().Find(call)
	if err == nil {
		onDisk, err = file.Read(unwind.MaxSource)
	}
	switch {
	case err != nil && inMemory != nil:
		return nil, "", fmt.Errorf("%w; and the process's copy cannot be read: %w", err, inMemory)
	case err != nil:
		return nil, "", err
	case file.IsNamesake:
		warning = fmt.Sprintf("%s is not found, so this is %s", call.File, file.Path)
	case s.isNewerThanProcess(file):
		warning = fmt.Sprintf("%s has changed since the process started", call.File)
	}
	return listing.New(unwind.SourceText{Text: onDisk}, isJavaScript), warning, nil
}

func (s *session) textInMemory(call *unwind.Call) (_ *listing.Text, err error) {
	var source unwind.SourceText
	fault := s.engine().Space.Mem.TrackReadFaults(func() { source, err = call.Source.Text() })
	if err = cmp.Or(fault, err); err != nil {
		return nil, err
	}
	return listing.New(source, true), nil
}

var substitution = lazy.Regexp("(?m)^  [`\"](.*)['\"] -> [`\"](.*)['\"]\\.$")

// sourcePath follows gdb's "directory" and "set substitute-path".
func (s *session) sourcePath() *listing.Path {
	path := &listing.Path{Process: target.IdentityOf(s.inferior).Dir, Sysroot: s.debug.Sysroot}
	for _, rule := range substitution().FindAllStringSubmatch(s.host.output("show substitute-path"), -1) {
		path.Substitutions = append(path.Substitutions, [2]string{rule[1], rule[2]})
	}
	for _, folder := range filepath.SplitList(s.host.parameter("directories")) {
		if folder == "$cwd" {
			path.Folders = append(path.Folders, s.host.path("."))
		} else if folder != "$cdir" {
			path.Folders = append(path.Folders, folder)
		}
	}
	return path
}

// printSourceLine prints the line that a call runs, as gdb does below a frame. Without the source it prints nothing.
func (s *session) printSourceLine(call *unwind.Call) {
	if call.Line == 0 {
		return
	}
	if text, warning, err := s.sourceOf(call); err == nil {
		if line, exists := text.Line(call.Line, call.Column); exists {
			_ = s.host.write(fmt.Sprintf("%s%d\t%s\n", asWarning(warning), call.Line, line))
		}
	}
}

func asWarning(text string) string {
	if text == "" {
		return ""
	}
	return "jitbt: warning: " + report.Escape(text) + "\n"
}

// list is "jitbt list". Its one word is the whole line.
func (s *session) list(words []string) error {
	selected, err := s.currentCall()
	if err != nil {
		return err
	}
	call := &selected.call
	text, warning, err := s.sourceOf(call)
	if err != nil && selected.unread.Original != nil {
		missing := call.File
		call = &selected.unread
		text, _, err = s.sourceOf(call)
		warning = fmt.Sprintf("%s is not found, so this is the script that was generated from it", missing)
	}
	if err != nil {
		return err
	}
	position := listPosition{selected.thread, selected.frame, selected.index, s.listed.next}
	if position != s.listed {
		position.next = 0
	}
	start, end := text.Range()
	first, last, err := s.linesToList(words, call.Line, position.next, start)
	if err != nil {
		return err
	} else if first > end || last < start {
		return fmt.Errorf("line %d is out of range; %s has lines %d to %d", first, s.detail.Of(call).File, start, end)
	}
	var out strings.Builder
	out.WriteString(asWarning(warning))
	for number := max(first, start); number <= min(last, end); number++ {
		mark, column := "  ", 0
		if number == call.Line {
			mark, column = "=>", call.Column
		}
		line, _ := text.Line(number, column)
		fmt.Fprintf(&out, "%s %d\t%s\n", mark, number, line)
	}
	position.next = min(last, end) + 1
	s.listed = position
	return s.host.write(out.String())
}

// linesToList takes "LINE", "FIRST,LAST", "." or nothing, as gdb's "list" does.
func (s *session) linesToList(words []string, current, next, start int) (first, last int, err error) {
	size, err := strconv.Atoi(s.host.parameter("listsize"))
	if err != nil {
		size = unwind.MaxSource
	}
	spec := strings.Join(words, "")
	from, to, isRange := strings.Cut(spec, ",")
	first, hasFirst := parseNumber(strings.TrimSpace(from))
	last, hasLast := parseNumber(strings.TrimSpace(to))
	switch {
	case isRange && hasFirst && hasLast && first <= last:
		return first, last, nil
	case isRange && hasFirst && to == "":
	case isRange && hasLast && from == "":
		first = last - size + 1
	case !isRange && hasFirst:
		first = max(start, first-size/2)
	case spec == "" && next > 0:
		first = next
	case spec != "" && spec != ".":
		return 0, 0, unexpected(spec)
	case current == 0:
		return 0, 0, errors.New(`the line of this call is unknown; "jitbt list LINE" lists any part of its script`)
	default:
		first = max(start, current-size/2)
	}
	return first, first + size - 1, nil
}
