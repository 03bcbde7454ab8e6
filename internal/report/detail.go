package report

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// A Detail says how much of the program's data is shown beside its code.
//
// The strings among arguments are not hidden here: runtimes do not read them unless
// object.Space.Values is set. Detail deals with data that serves as a name.
type Detail int

const (
	// NoStrings leaves out the data in names and in the command line.
	NoStrings Detail = iota
	// Values shows all that was read.
	Values
	// ArgumentNames is NoStrings without any argument's value, as gdb's "none".
	ArgumentNames
	// ArgumentPresence only says whether there are arguments, as gdb's "presence".
	ArgumentPresence
)

const omitted = "..."

// Of returns a call as it is to be shown. It does not change the call, which may be shared.
func (d Detail) Of(call *unwind.Call) *unwind.Call {
	if d == Values || call.Runtime == "" {
		return call
	}
	shown := *call
	shown.File, shown.Doubts = WithoutURLData(call.File), nil
	if call.Original != nil {
		shown.Original = new(*call.Original)
		shown.Original.File = WithoutURLData(call.Original.File)
	}
	for _, doubt := range call.Doubts { // a cause may name a place
		shown.Doubt(doubt.Part, unwind.Caveatf("%s", WithoutURLData(inWords(doubt))))
	}
	switch {
	case call.Kind == unwind.RegexpKind && strings.HasPrefix(call.Function, "/"):
		// No engine records whether the pattern was a literal, or was built from a secret to mask it.
		shown.Function = "/" + omitted + call.Function[strings.LastIndexByte(call.Function, '/'):]
	case perfRegexp().MatchString(call.Function):
		shown.Function = "RegExp:" + omitted
	default:
		shown.Function = WithoutURLData(call.Function) // a perf map has the file in the name
	}
	switch {
	case len(call.Args()) == 0:
	case d == ArgumentPresence:
		shown.Scope = unwind.Snapshot{{Value: value.Text(omitted)}}
	case d == ArgumentNames:
		args := slices.Clone(call.Args())
		for i := range args {
			args[i].Value = value.Text(omitted)
		}
		shown.Scope = unwind.Snapshot(args)
	}
	return &shown
}

var (
	// The name of a regular expression in a side file starts in one of these ways.
	perfRegexp = lazy.Regexp(`^RegExp(?::[^:]|\.[<>] src: )`)
	// The rest of such a URL is the script itself.
	inlineURL = lazy.Regexp(`(?s)((?:^|[ (])(?:data:(?:[\w.+-]+/[\w.+-]+)?(?:;[^,]*)?,|javascript:)).+`)
	urlUser   = lazy.Regexp(`://[^/?#]*@`)
	urlQuery  = lazy.Regexp(`(?s)(://[^?#]*[?#]).+`)
	// A relative URL differs from a path only by what looks like a parameter.
	relativeQuery = lazy.Regexp(`(?s)(\w[?#])[\w.%&-]+=.*`)
)

// WithoutURLData keeps of a URL what says where a script is.
func WithoutURLData(name string) string {
	if strings.Contains(name, "data:") || strings.Contains(name, "javascript:") {
		name = inlineURL().ReplaceAllString(name, "${1}"+omitted)
	}
	if strings.Contains(name, "://") && strings.ContainsAny(name, "@?#") {
		name = urlQuery().ReplaceAllString(urlUser().ReplaceAllString(name, "://"+omitted+"@"), "${1}"+omitted)
	}
	if strings.Contains(name, "=") {
		name = relativeQuery().ReplaceAllString(name, "${1}"+omitted)
	}
	return name
}

// command gives the report's command line. Without Values it keeps the program, and
// the words that name a script which the stacks show anyway.
func (d Detail) command(report *Report) string {
	words := strings.Fields(report.Command)
	if d == Values || len(words) < 2 {
		return report.Command
	}
	scripts := map[string]bool{}
	for _, stack := range report.Stacks {
		for _, frame := range stack.Frames {
			for i := range frame.Calls {
				if call := &frame.Calls[i]; call.IsScript() {
					scripts[call.File] = true
				}
			}
		}
	}
	endings := map[string]bool{}
	for file := range scripts {
		for rest, more := WithoutURLData(file), true; more; _, rest, more = strings.Cut(rest, "/") {
			endings[rest] = true
		}
	}
	for i := 1; i < len(words); i++ {
		if !endings[strings.TrimPrefix(words[i], "./")] && !endings[words[i]] {
			words[i] = omitted
		}
	}
	return strings.Join(slices.CompactFunc(words, func(a, b string) bool { return a == omitted && b == omitted }), " ")
}
