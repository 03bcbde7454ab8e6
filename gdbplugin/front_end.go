package main

import (
	"os"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
)

// A frontEnd is what gdb is spoken to in. gdb's Python does not tell.
type frontEnd int

const (
	consoleFrontEnd frontEnd = iota
	miFrontEnd
	dapFrontEnd
)

func findFrontEnd() frontEnd {
	line, _ := os.ReadFile("/proc/self/cmdline")
	if found := frontEndOf(strings.Split(string(line), "\x00")); found != consoleFrontEnd || !hasSecondTerminal() {
		return found
	}
	return miFrontEnd
}

// gdb takes any unambiguous start of an option's name.
var interpreterOption = lazy.Regexp(`^--?(?:i|ui|int[a-z]*)(?:=(.*))?$`)

// frontEndOf reads gdb's command line.
func frontEndOf(words []string) (found frontEnd) {
	for i, word := range words {
		if word == "--args" || word == "-args" {
			break
		}
		match := interpreterOption().FindStringSubmatch(word)
		if match == nil {
			continue
		}
		if match[1] == "" && i+1 < len(words) {
			match[1] = words[i+1]
		}
		if found = consoleFrontEnd; strings.HasPrefix(match[1], "mi") {
			found = miFrontEnd
		} else if match[1] == "dap" {
			found = dapFrontEnd
		}
	}
	return found
}

// hasSecondTerminal reports whether gdb has one open beside its own, as it has for an IDE after "new-ui".
func hasSecondTerminal() bool {
	const folder = "/proc/self/fd/"
	var own []string
	for _, fd := range []string{"0", "1", "2"} {
		path, _ := os.Readlink(folder + fd)
		own = append(own, path)
	}
	files, _ := os.ReadDir(folder)
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		path, _ := os.Readlink(folder + file.Name())
		return strings.HasPrefix(path, "/dev/pts/") && !slices.Contains(own, path)
	})
}
