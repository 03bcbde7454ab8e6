package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	repeatedLine = regexp.MustCompile(`^(.+) x(\d+)$`)
	lineWithArgs = regexp.MustCompile(`^(.+? \[.+?\].*?) (\(.*\))$`)
)

func ExpandRepeats(want string) (lines []string) {
	for _, line := range strings.Split(strings.TrimSpace(want), "\n") {
		count := 1
		if expansion, ok := Shorthands[line]; ok {
			lines = append(lines, expansion...)
			continue
		}
		if m := repeatedLine.FindStringSubmatch(line); m != nil {
			line = m[1]
			count, _ = strconv.Atoi(m[2])
		}
		lines = append(lines, slices.Repeat([]string{line}, count)...)
	}
	return lines
}

// CheckShape matches frames against the text of a WANT file.
func CheckShape(r Reporter, frames []Frame, want string) {
	const (
		nativeMark, unlistedMark, scriptMark = "n ", "u ", "s "
		unlisted                             = `(?:u .*\n)*`
	)
	var text, pattern strings.Builder
	for _, f := range frames {
		mark := scriptMark
		if f.Native() {
			mark = nativeMark
		} else if f.Internal || f.Builtin() {
			mark = unlistedMark
		}
		fmt.Fprintf(&text, "%s%v\t(%s)\n", mark, f, f.Args)
	}
	for _, line := range ExpandRepeats(want) {
		args := "(*)"
		if m := lineWithArgs.FindStringSubmatch(line); m != nil {
			line, args = m[1], m[2]
		}
		if strings.HasSuffix(line, "]") {
			line += " *"
		}
		if line == "..." {
			pattern.WriteString(`(?:n .*\n)+`)
		} else {
			pattern.WriteString(unlisted + ". " + strings.ReplaceAll(regexp.QuoteMeta(line+"\t"+args), `\*`, ".*") + `\n`)
		}
	}
	if !regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(text.String()) {
		r.Fatalf("the stack is\n%sbut should be\n%s", ListFrames(frames), want)
	}
}
