package main

import (
	"strings"
	"testing"
)

func TestFrontEndOf(t *testing.T) {
	for line, want := range map[string]frontEnd{
		"gdb node core":                   consoleFrontEnd,
		"gdb -i=mi node":                  miFrontEnd,
		"gdb --interpreter mi3":           miFrontEnd,
		"gdb -q --interp=dap":             dapFrontEnd,
		"gdb -iex mi --init-command mi":   consoleFrontEnd,
		"gdb --args node -i mi":           consoleFrontEnd,
		"gdb -i=mi --interpreter=console": consoleFrontEnd,
	} {
		if got := frontEndOf(strings.Fields(line)); got != want {
			t.Errorf("%s: got %d, want %d", line, got, want)
		}
	}
}

func TestBreakpointMayMove(t *testing.T) {
	for location, want := range map[string]bool{
		"main": false, "app.js:3": false, "": false, "*0x1234": false, "*main+4": false, "* &main": false,
		"*$pc": true, "*$rax + 4": true, "*pointer": true, "*(long *)$sp": true,
	} {
		if got := (gdbBreakpoint{Location: []byte(location), Address: []byte("0x1234 <main+4>")}).mayMove(); got != want {
			t.Errorf("%q: got %v", location, got)
		}
	}
}

func TestWithoutMIRecords(t *testing.T) {
	for output, want := range map[string]string{
		"":                     "",
		"plain\n\n~\"text\"\n": "plain\n\n~\"text\"\n",
		`~"a \"b\"\n"` + "\n=notice\n" + `~"\t\\e\303\251\n"` + "\n": "a \"b\"\n\t\\eé\n",
	} {
		if got := withoutMIRecords(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}
