package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

const (
	idleInRuntime = "idle in the runtime"
	// javaLauncher only waits for the thread that runs main.
	javaLauncher = "JLI_Launch"
)

// others gives a line to each thread, or to all that are in one place for one reason.
func (b *briefWriter) others(stacks []*Stack) {
	type entry struct {
		*Stack
		where string
	}
	entries := make([]entry, len(stacks))
	for i, stack := range stacks {
		entries[i] = entry{stack, b.where(stack)}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return strings.Count(a.where, idleInRuntime) - strings.Count(b.where, idleInRuntime)
	})
	groups := groupBy(entries, func(e entry) string { return fmt.Sprint(e.IsGreen(), e.where, b.end(e.Stack)) })
	for i, group := range groups {
		if i == 0 {
			fmt.Fprintf(b, "\n%s\n", b.heading.paint(choose(len(b.shown) == 0, "Threads:", "Other threads:")))
		}
		equal := make([]*Stack, len(group))
		for j := range group {
			equal[j] = group[j].Stack
		}
		fmt.Fprintf(b, "  %s: %s\n", Escape(strings.TrimPrefix(namesOf(equal), "thread ")), group[0].where)
		if end := b.end(equal[0]); end != "" {
			fmt.Fprintf(b, "      %s\n", end)
		}
	}
}

// where says in a few words what a thread is doing.
func (b *briefWriter) where(stack *Stack) string {
	rows, _ := stack.Rows(Selection{})
	if b.lockOwner(stack) != nil || b.isRunning(stack) || stack.IsGreen() {
		state := b.state(stack)
		if stack.IsGreen() && b.lockOwner(stack) == nil { // each has an object of its own
			state = strings.TrimSuffix(string(stack.Status.State)+" on "+stack.Status.Reason, " on ")
		}
		if at := b.caller(rows); at >= 0 {
			return Escape(state) + ", in " + b.place(rows[at])
		}
		return choose(state == "", "not read", Escape(state))
	}
	if len(rows) == 0 {
		return "not read"
	}
	if b.isRuntimesOwn(rows) {
		return idleInRuntime
	}
	at := b.caller(rows)
	if callee := b.callee(rows[:at]); callee != "" {
		return callee + " in " + b.place(rows[at])
	}
	return "in " + b.place(rows[at])
}

// isRuntimesOwn reports whether a thread only serves a runtime, as its compilers and collectors do.
func (b *briefWriter) isRuntimesOwn(rows []Row) bool {
	if slices.ContainsFunc(rows, func(row Row) bool { return row.Call.Function == javaLauncher }) && !slices.ContainsFunc(rows, isScriptRow) {
		return true
	}
	keepsHouse := slices.ContainsFunc(rows, func(row Row) bool { return housekeeping().MatchString(row.Call.Function) })
	return len(b.report.RuntimeFiles) > 0 && !slices.ContainsFunc(rows, func(row Row) bool {
		return !b.report.isPlumbing(row) && !(keepsHouse && isStandardRow(row)) || eventLoop().MatchString(row.Call.Function)
	})
}

// caller finds the innermost call that says most of why a thread waits. It returns -1 if there are no rows.
func (b *briefWriter) caller(rows []Row) int {
	for _, tells := range []func(Row) bool{
		func(row Row) bool { return !b.report.isPlumbing(row) && !isStandardRow(row) && row.Call.Function != "" },
		func(row Row) bool { return isScriptRow(row) && !waitingCall().MatchString(row.Call.Function) },
		func(row Row) bool { return !isSystemRow(row) && !row.Call.Internal && row.Call.Function != "" },
		func(row Row) bool { return !isSystemRow(row) },
	} {
		if at := slices.IndexFunc(rows, tells); at >= 0 {
			return at
		}
	}
	return min(0, len(rows)-1)
}

// callee names the call through which the innermost rows were entered: a script's, or else the system's.
func (b *briefWriter) callee(rows []Row) string {
	// A pool's loop is entered long before it waits.
	for i, row := range rows {
		if isScriptRow(row) && i > 0 && waitingCall().MatchString(rows[i-1].Call.Function) && !waitingCall().MatchString(row.Call.Function) {
			rows = rows[:i+1]
			break
		}
	}
	for _, tells := range []func(Row) bool{isScriptRow, isSystemRow} {
		for _, row := range slices.Backward(rows) {
			if tells(row) && row.Call.Function != "" {
				name := unqualified(b.Detail.Of(row.Call).AsWritten().Function, row)
				return Escape(cmp.Or(name[strings.LastIndexByte(name, '.')+1:], name))
			}
		}
	}
	return ""
}

// place is a call in the least room.
func (b *briefWriter) place(row Row) string {
	call := *b.Detail.Of(row.Call).AsWritten()
	call.Function, call.Scope = unqualified(call.Function, row), nil
	if call.File != "" {
		call.File = path.Base(call.File)
	}
	row.Call = &call
	return b.call(row)
}

// unqualified keeps the last two parts of a script function's dotted name, and takes the C library's prefixes off its own.
func unqualified(name string, row Row) string {
	if isSystemRow(row) {
		return systemPrefix().ReplaceAllString(shortName(name), "")
	}
	if row.Call.Runtime == goRuntime {
		return path.Base(name)
	}
	if parts := strings.Split(name, "."); isScriptRow(row) && len(parts) > 2 && !slices.Contains(parts, "") {
		return strings.Join(parts[len(parts)-2:], ".")
	}
	return name
}
