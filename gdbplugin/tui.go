package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
)

// At each prompt the TUI turns to the selected frame's line as gdb has it, and an interpreted call has none.

// A sourceView is a line that the TUI is to show once it has done that.
type sourceView struct {
	frame place
	line  int
}

var sourceWindow = lazy.Regexp(`(?m)^src +(\d+)`)

// showInTUI scrolls the source window to the line at which "list" has just been pointed.
func (s *session) showInTUI() {
	view := s.view
	s.view = sourceView{}
	if view.line == 0 || s.host.text("walk_state") != "stopped" {
		return
	}
	windows := s.host.output("info win")
	match := sourceWindow().FindStringSubmatch(windows)
	// Scrolling would send a window of instructions astray.
	if frame, _ := s.host.frame(nil); match == nil || strings.Contains(windows, "\nasm ") || frame == nil || frame.place != view.frame {
		return
	}
	// An empty window does not scroll, but a change of size fills it from the file that "list" is in.
	const allTheWay = 1 << 30
	s.host.output(fmt.Sprintf("winheight src -1\nwinheight src +1\n- %d src", allTheWay))
	if height, _ := strconv.Atoi(match[1]); view.line > height/2 {
		s.host.output(fmt.Sprintf("+ %d src", view.line-height/2))
	}
}
