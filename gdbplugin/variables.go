package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/value"
)

// printer follows gdb's settings, but fills no more than depth levels, unless that is negative.
func (s *session) printer(depth int) value.Printer {
	count := func(setting string) int {
		if number, err := strconv.Atoi(setting); err == nil {
			return number
		}
		return -1 // "unlimited" comes as a setting that is off
	}
	printer := value.Printer{Mem: s.engine().Space.Mem, Elements: count(s.host.parameter("print elements"))}
	printer.Depth, _ = strconv.Atoi(s.host.parameter("print max-depth")) // there zero does
	printer.Chars = printer.Elements
	if chars, err := ask[[]byte](s.host, "parameter", "print characters"); err == nil && string(chars) != "elements" { // since gdb 14
		printer.Chars = count(string(chars))
	}
	if depth >= 0 && (printer.Depth < 0 || printer.Depth > depth) {
		printer.Depth = depth
	}
	return printer
}

// variablesOf lists a call's arguments and locals. The error says why some are missing.
func (s *session) variablesOf(call *shownCall) (args, locals []value.Variable, err error) {
	mem, unread := s.engine().Space.Mem, &call.unread
	fault := mem.TrackReadFaults(func() { args = value.WithAllArgs(unread.Args()) })
	if locals, err = unread.Locals(mem); len(args) == 0 && fault != nil {
		err = fault
	}
	return args, locals, err
}

// locals is "jitbt locals".
func (s *session) locals([]string) error {
	call, err := s.currentCall()
	if err != nil {
		return err
	}
	args, locals, missing := s.variablesOf(&call.shownCall)
	var out strings.Builder
	printer := s.printer(1)
	for _, variable := range slices.Concat(args, locals) {
		out.WriteString(report.Escape(variable.Name+" = "+printer.Print(variable.Value)) + "\n")
	}
	switch {
	case missing != nil && out.Len() > 0:
		out.WriteString("Other variables are unknown: " + report.Escape(missing.Error()) + "\n")
	case missing != nil:
		out.WriteString("The variables are unknown: " + report.Escape(missing.Error()) + "\n")
	case out.Len() == 0:
		out.WriteString("No variables.\n")
	}
	return s.host.write(out.String())
}

// print is "jitbt print". Its one word is the whole line.
func (s *session) print(words []string) error {
	if len(words) == 0 {
		return errors.New(`a variable is needed; see "help jitbt print"`)
	}
	call, err := s.currentCall()
	if err != nil {
		return err
	}
	args, locals, missing := s.variablesOf(&call.shownCall)
	mem := s.engine().Space.Mem
	found, err := value.Find(mem, slices.Concat(locals, args), words[0])
	name, _, _ := strings.Cut(strings.ReplaceAll(words[0], "[", "."), ".")
	// A local that is unknown could hide the outer variable.
	if name = strings.TrimSpace(name); errors.Is(err, value.ErrNoVariable) && missing == nil {
		if found, missing = call.unread.Lookup(mem, name); found != nil {
			found, err = value.Find(mem, []value.Variable{{Name: name, Value: found}}, words[0])
		}
	}
	if errors.Is(err, value.ErrNoVariable) {
		err = fmt.Errorf(`no variable "%s" in %s; see "jitbt locals"`, name, s.detail.Of(&call.call).Function)
		if missing != nil {
			err = fmt.Errorf(`no variable "%s" is known in %s: %w`, name, s.detail.Of(&call.call).Function, missing)
		}
	}
	if err != nil {
		return err
	}
	return s.host.write(report.Escape(words[0]+" = "+s.printer(-1).Print(found)) + "\n")
}
