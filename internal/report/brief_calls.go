package report

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	briefWidth = 120
	// runtimeCalls of a runtime's own are shown above the innermost script call of a crash. They say what went wrong.
	runtimeCalls = 4
)

// mustShow reports whether a row says where the crash was, or that calls are missing.
func (b *briefWriter) mustShow(stack *Stack, rows []Row, i int) bool {
	row := rows[i]
	return row.Faulted() || i == 0 && stack.Fault == nil && !stack.IsGreen() && (b.hasCrashed(stack) || b.isRunning(stack)) ||
		unwind.IsGap(*row.Call) || row.Call.IsUnsureOf(unwind.ScriptCalls)
}

// essentials picks the calls of the program itself, and the calls that those have made.
func (b *briefWriter) essentials(stack *Stack, rows []Row) (picked []int) {
	hasScript := slices.ContainsFunc(rows, isScriptRow)
	isOwn := func(row Row) bool {
		if !hasScript {
			return !isSystemRow(row) && !row.Call.Internal && row.Call.Function != "_start"
		}
		return !b.report.isPlumbing(row) && !isStandardRow(row)
	}
	if hasScript && !slices.ContainsFunc(rows, func(row Row) bool { return isScriptRow(row) && isOwn(row) }) {
		isOwn = func(row Row) bool { return !b.report.isPlumbing(row) }
	}
	// What lies above the fault is the handler's.
	first, top, spare := max(0, slices.IndexFunc(rows, Row.Faulted)), true, 0
	if b.hasCrashed(stack) || b.isRunning(stack) {
		spare = runtimeCalls
	}
	for i, row := range rows {
		top = top && (i < first || !isScriptRow(row))
		calledByOwn := i+1 < len(rows) && isOwn(rows[i+1])
		switch {
		case b.mustShow(stack, rows, i):
		case i < first:
			continue
		case isOwn(row):
		case top && isSystemRow(row) && i+1 < len(rows) && !isSystemRow(rows[i+1]) && (calledByOwn || hasScript && spare > 0):
		case top && hasScript && spare > 0 && !isSystemRow(row) && !row.Call.Internal:
			spare--
		case isScriptRow(row) && b.isCalledByOwn(rows[i+1:], isOwn):
		default:
			continue
		}
		picked = append(picked, i)
	}
	if picked == nil && len(rows) > 0 {
		return []int{0}
	}
	return picked
}

// isCalledByOwn passes over the plumbing among a call's callers.
func (b *briefWriter) isCalledByOwn(callers []Row, isOwn func(Row) bool) bool {
	at := slices.IndexFunc(callers, func(row Row) bool { return !b.report.isPlumbing(row) })
	return at >= 0 && isOwn(callers[at]) && (isScriptRow(callers[at]) || slices.ContainsFunc(callers[at:], isScriptRow))
}

// lines gives a stack in about so many calls. Frames keep their numbers, which show where others are left out.
func (b *briefWriter) lines(stack *Stack, calls int) (lines []string) {
	rows, more := stack.Rows(Selection{Limit: b.Limit})
	repeats, left := map[site]int{}, 0
	flush := func() {
		if left > 0 {
			lines, left = append(lines, b.faint.paint(fmt.Sprintf("    ... %s ...", plural(left, "more call")))), 0
		}
	}
	picked := b.essentials(stack, rows)
	for n, i := range picked {
		row := rows[i]
		repeats[row.site()]++
		switch {
		case b.mustShow(stack, rows, i):
		case b.ScriptOnly && !isScriptRow(row):
			continue
		// A line that counts one call would save nothing.
		case (calls <= 0 || repeats[row.site()] > 2) && (left > 0 || n+1 < len(picked)):
			left++
			continue
		}
		flush()
		lines, calls = append(lines, b.row(row)), calls-1
	}
	if flush(); more {
		lines = append(lines, "(More stack frames follow...)")
	}
	if end := b.end(stack); end != "" {
		lines = append(lines, end)
	}
	return lines
}

// row has no address and no tier, and arguments only if values are asked for.
func (b *briefWriter) row(row Row) string {
	number := ""
	if row.Number != NoNumber {
		number = "#" + strconv.Itoa(row.Number)
	}
	text := fmt.Sprintf("%-3s %s", number, b.call(row))
	if row.Faulted() {
		text += " " + b.alarm.paint("<- faulted here")
	}
	return text
}

func (b *briefWriter) call(row Row) string {
	call := *b.Detail.Of(row.Call).AsWritten()
	if !call.Internal && !call.Async {
		call.Kind, call.Inlined = "", false
	}
	if call.Runtime == "" && call.Function != "" {
		call.Function = shortName(call.Function)
	}
	if call.Runtime == "" && call.File != "" {
		call.File = path.Base(call.File)
	}
	call.Doubts = slices.DeleteFunc(slices.Clone(call.Doubts), func(doubt unwind.Doubt) bool {
		return doubt.Part&^(unwind.Arguments|unwind.Locals|unwind.Kind) == 0
	})
	if b.Detail != Values {
		call.Scope = nil
	}
	text := b.describe(&call)
	if at := strings.LastIndex(text, " () at "); at >= 0 && len(call.Args()) == 0 {
		text = text[:at] + text[at+len(" ()"):]
	} else {
		text = strings.TrimSuffix(text, " ()")
	}
	if module := row.Frame.Module; module != nil && call.Runtime == "" && (call.File == "" || call.Function == "") {
		text += " from " + b.file.paint(Escape(path.Base(module.Path)))
		if call.Function == "" {
			text += "+" + row.Frame.offset().String()
		}
	}
	return text
}
