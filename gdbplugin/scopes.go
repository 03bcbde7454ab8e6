package main

import (
	"errors"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/value"
)

// A shownVariable is one for "bt full" or an IDE.
type shownVariable struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Parts counts what an IDE gets for the Handle, if it opens the variable.
	Parts  int `json:"parts,omitempty"`
	Handle int `json:"handle,omitempty"`
}

// A scopeRequest names a call by its frame, and its place among the lines that a backtrace has for that.
type scopeRequest struct {
	Frame place
	Index int
	// Args asks for those, and not for the locals.
	Args bool
	// Opens is for an IDE that can ask for the parts of a variable.
	Opens bool
}

// A scopedFrame is the one that was last asked about. An interpreter's frame may have thousands of calls, each asked for in turn.
type scopedFrame struct {
	frame place
	calls []shownCall
}

// A page is the parts of an object from one on. An IDE gets a long list page by page.
type page struct {
	object value.Value
	first  int
}

const (
	pageSize = 200
	// previewParts is what fits beside a variable's name in an IDE.
	previewParts = 8
	maxHandles   = 1 << 20
)

func (s *session) scope(r scopeRequest) ([]shownVariable, error) {
	if _, err := s.host.frame(new(0)); err != nil || s.arch == nil { // has gdb show us the stack, if it has just changed threads
		return nil, err
	}
	if known := s.stack.claimed[r.Frame.Level]; known == nil || known.PC != r.Frame.PC {
		_, _ = s.host.frame(&r.Frame.Level)
	}
	kept := &s.stack.scoped
	if kept.calls == nil || kept.frame != r.Frame {
		*kept = scopedFrame{r.Frame, s.callsOf(r.Frame, false)}
	}
	if r.Index >= len(kept.calls) {
		kept.calls = s.callsOf(r.Frame, true)
	}
	calls := kept.calls
	if r.Index >= len(calls) || !calls[r.Index].call.IsScript() {
		return nil, nil
	}
	args, variables, missing := s.variablesOf(&calls[r.Index])
	if r.Args {
		variables, missing = args, nil
	}
	shown := s.showVariables(variables, r.Opens)
	if missing != nil && calls[r.Index].unread.Scope != nil {
		shown = append(shown, shownVariable{Name: "...", Text: "<unknown: " + report.Escape(missing.Error()) + ">"})
	}
	return shown, nil
}

func (s *session) showVariables(variables []value.Variable, opens bool) (shown []shownVariable) {
	if len(variables) == 0 {
		return nil
	}
	printer := s.printer(1)
	if opens {
		printer.Elements = previewParts
	}
	for _, variable := range variables {
		one := shownVariable{Name: report.Escape(variable.Name), Text: report.Escape(printer.Print(variable.Value))}
		if opens {
			s.offer(&one, page{variable.Value, 0})
		}
		shown = append(shown, one)
	}
	return shown
}

// offer lets an IDE open a page, if there is anything on it.
func (s *session) offer(shown *shownVariable, p page) {
	parts, more, err := s.read(p)
	if shown.Parts = len(parts); more || err != nil {
		shown.Parts++
	}
	if shown.Parts == 0 {
		return
	}
	if s.pages == nil || len(s.pages) >= maxHandles {
		s.pages = map[int]page{}
	}
	s.lastHandle++
	shown.Handle, s.pages[s.lastHandle] = s.lastHandle, p
}

func (s *session) read(p page) (parts []value.Variable, more bool, err error) {
	mem := s.engine().Space.Mem
	contents, err := value.Open(mem, p.object)
	if err == nil {
		err = contents.Parts(mem, p.first, func(part value.Part) bool {
			if more = len(parts) == pageSize; !more {
				parts = append(parts, part.Variable)
			}
			return !more
		})
	}
	return parts, more, err
}

// parts opens a page. If more follow, its last part is the next page.
func (s *session) parts(handle int) ([]shownVariable, error) {
	p, found := s.pages[handle]
	if !found {
		return nil, errors.New("the process has run on since this value was read")
	}
	parts, more, err := s.read(p)
	shown := s.showVariables(parts, true)
	if more {
		next := shownVariable{Name: "...", Text: "<more>"}
		s.offer(&next, page{p.object, p.first + pageSize})
		shown = append(shown, next)
	} else if err != nil {
		shown = append(shown, shownVariable{Name: "...", Text: value.Unavailable})
	}
	return shown, nil
}
