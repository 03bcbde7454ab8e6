package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/jitbt/jitbt/internal/unwind"
)

// These stand where a sample has no frames to show.
const (
	cutShortName  = "[cut short]"
	unreadName    = "[not read]"
	noScriptsName = "[no script frames]"
)

// A sampledCall is a call as merged samples show it.
type sampledCall struct {
	// function and file tell functions apart. file is a module's name where there is no source.
	function, file string
	// place is a line, or an offset in a module, as it follows the file. It may be empty.
	place    string
	isScript bool
	// isDetail marks what a runtime does for the innermost script call.
	isDetail bool
}

// callNames describes each distinct call once.
type callNames struct {
	detail Detail
	known  map[*unwind.Call]sampledCall
}

func (n *callNames) of(row Row) sampledCall {
	if known, ok := n.known[row.Call]; ok {
		return known
	}
	call := n.detail.Of(row.Call).AsWritten()
	// A function is the same in every tier.
	name := title(&unwind.Call{Function: call.Function}, false)
	if call.Internal {
		name = title(&unwind.Call{Function: call.Function, Kind: call.Kind, Internal: true}, false)
	} else if call.Runtime == "" {
		name = shortName(name)
	}
	shown := sampledCall{function: name, file: Escape(call.File), isScript: call.IsScript()}
	if call.Runtime == "" && call.File != "" {
		shown.file = path.Base(shown.file) // its folder is one of the machine that built it
	}
	switch {
	case call.File != "" && call.NeedsColumn():
		shown.place = fmt.Sprintf(":%d:%d", call.Line, call.Column)
	case call.File != "" && call.Line > 0:
		shown.place = ":" + strconv.Itoa(call.Line)
	case call.File == "" && call.Runtime == "" && row.Frame.Module != nil:
		if shown.file = Escape(path.Base(row.Frame.Module.Path)); call.Function == "" {
			shown.place = "+" + row.Frame.offset().String()
		}
	}
	if n.known == nil {
		n.known = map[*unwind.Call]sampledCall{}
	}
	n.known[row.Call] = shown
	return shown
}

// WriteCollapsed writes a line "root;...;leaf COUNT" for each stack, as flame-graph tools read them.
func WriteCollapsed(w io.Writer, samples *Samples, options Options) error {
	names := callNames{detail: options.Detail}
	words := rowCache{render: func(row Row) string {
		call := names.of(row)
		// Functions that have no name of their own would otherwise merge.
		if call.file != "" && (call.function == "??" || call.isScript && strings.HasPrefix(call.function, "<")) {
			return collapsedWord(call.function + "@" + call.file)
		}
		return collapsedWord(call.function)
	}}
	counts := map[string]int{}
	for stack, count := range samples.All() {
		var line []string
		rows, _ := stack.Rows(options.Selection)
		switch {
		case len(stack.Frames) == 0:
			line = append(line, collapsedWord(unreadName))
		case stack.Stop != "":
			line = append(line, collapsedWord(cutShortName))
		case len(rows) == 0:
			line = append(line, collapsedWord(noScriptsName))
		}
		for _, row := range slices.Backward(rows) {
			line = append(line, words.text(row))
		}
		counts[strings.Join(line, ";")] += count
	}
	out := bufio.NewWriterSize(w, bufferSize)
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintln(out, line, counts[line])
	}
	return out.Flush()
}

// collapsedWord takes the format's separators out of a name that has been escaped.
func collapsedWord(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ';' || unicode.IsSpace(r) {
			return '_'
		}
		return r
	}, name)
}

// docs/samples.md describes these.
type (
	jsonSamples struct {
		Format   int                 `json:"format"`
		PID      int                 `json:"pid"`
		Command  string              `json:"command,omitempty"`
		Warnings []string            `json:"warnings,omitempty"`
		Looks    int                 `json:"looks"`
		Seconds  float64             `json:"seconds"`
		Samples  int                 `json:"samples"`
		Idle     int                 `json:"idle_threads"`
		Running  []jsonSampledThread `json:"running_threads,omitempty"`
	}
	jsonSampledThread struct {
		ID      int    `json:"id"`
		Name    string `json:"name,omitempty"`
		Label   string `json:"label,omitempty"`
		Samples int    `json:"samples"`
	}
	jsonSampledStack struct {
		Samples  int    `json:"samples"`
		Complete bool   `json:"complete"`
		Stop     string `json:"stop,omitempty"`
	}
)

// WriteSamplesJSON writes merged samples as one line of plain ASCII.
func WriteSamplesJSON(w io.Writer, samples *Samples, options Options) error {
	head := jsonSamples{
		Format: jsonFormat, PID: samples.PID, Command: samples.command(options.Detail), Warnings: samples.Warnings, Looks: samples.Looks,
		Seconds: float64(samples.Duration.Milliseconds()) / 1000, Samples: samples.Count, Idle: samples.ThreadsSeen - samples.ThreadsRun,
	}
	for _, thread := range samples.Threads() {
		head.Running = append(head.Running, jsonSampledThread{thread.ID, thread.Name, thread.RuntimeName, thread.Count})
	}
	out := bufio.NewWriterSize(w, bufferSize)
	calls := rowCache{render: func(row Row) string { return JSON(callOf(row.Frame, options.Detail.Of(row.Call))) }}
	out.WriteString(strings.TrimSuffix(JSON(head), "}") + `,"stacks":[`)
	separator := ""
	for stack, count := range samples.All() {
		out.WriteString(separator)
		rows, _ := stack.Rows(options.Selection)
		openWithList(out, jsonSampledStack{count, stack.Stop == "", stack.Stop}, "frames", len(rows), func(i int) { out.WriteString(calls.text(rows[i])) })
		out.WriteByte('}')
		separator = ","
	}
	out.WriteString("]}\n")
	return out.Flush()
}
