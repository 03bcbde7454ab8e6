package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

const (
	// A folded tree leaves out what has under one part in smallShare of the samples, or
	// detailFactor times that if it is a runtime's own.
	smallShare, detailFactor = 100, 5
	// Of a long chain of calls it keeps both ends.
	chainHead, chainTail = 2, 8

	listedThreads, listedLines, listedPlaces, listedReasons = 5, 5, 3, 3
)

type samplesWriter struct {
	*bufio.Writer
	*palette
	samples *Samples
	fold    bool
	// least is the fewest samples that are shown.
	least int
}

// WriteSamples writes merged samples as a tree of calls with their shares. Warnings are left to the caller.
func WriteSamples(out io.Writer, samples *Samples, options Options) error {
	w := &samplesWriter{Writer: bufio.NewWriterSize(out, bufferSize), palette: &plain, samples: samples, fold: options.Fold}
	if options.Colour {
		w.palette = &coloured
	}
	if w.fold {
		w.least = (samples.Count + smallShare - 1) / smallShare
	}
	fmt.Fprintln(w, strings.TrimSuffix(fmt.Sprintf("Process %d: %s", samples.PID, Escape(samples.command(options.Detail))), ": "))
	fmt.Fprintf(w, "%s in %.1f s: %s\n", plural(samples.Looks, "look"), samples.Duration.Seconds(), samples.Summary())
	if samples.Count == 0 {
		return w.Flush()
	}
	p := profileOf(samples, options)
	w.threads()
	w.hotLines(p.hot)
	fmt.Fprintf(w, "\n%s\n", w.heading.paint(" Total    Self  Calls, outermost first"))
	w.callees(&p.root, "")
	w.reasons(cutShortName, p.cutShort)
	w.reasons(unreadName, p.unread)
	if w.fold {
		fmt.Fprintf(w, "\n%s\n", w.faint.paint("Runtimes' own frames, recursions and small shares are folded (--full shows them)."))
	}
	return w.Flush()
}

// Summary says how many threads ran, and how many did not.
func (s *Samples) Summary() string {
	if s.Count == 0 {
		return fmt.Sprintf("nothing ran; every look found %s idle.", choose(s.ThreadsSeen == 1, "the thread", fmt.Sprintf("all %d threads", s.ThreadsSeen)))
	}
	text := fmt.Sprintf("%s of %s", plural(s.Count, "sample"), plural(s.ThreadsRun, "running thread"))
	if idle := s.ThreadsSeen - s.ThreadsRun; idle > 0 {
		text += fmt.Sprintf("; %s left out", plural(idle, "idle thread"))
	}
	return text + "."
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func plural(count int, noun string) string {
	return fmt.Sprintf("%d %s%s", count, noun, choose(count == 1, "", "s"))
}

func percent(part, whole int) string { return fmt.Sprintf("%5.1f%%", 100*float64(part)/float64(whole)) }

func (w *samplesWriter) share(count int) string { return percent(count, w.samples.Count) }

func (w *samplesWriter) threads() {
	fmt.Fprintf(w, "\n%s\n", w.heading.paint("Running, as a share of the looks:"))
	threads := w.samples.Threads()
	if w.fold {
		threads = threads[:min(len(threads), listedThreads)]
	}
	for _, thread := range threads {
		name := nameOf(&Stack{ID: thread.ID, Name: thread.Name, RuntimeName: thread.RuntimeName})
		fmt.Fprintf(w, "%s  %s\n", percent(thread.Count, max(w.samples.Looks, thread.Count, 1)), Escape(name))
	}
	if more := w.samples.ThreadsRun - len(threads); more > 0 {
		fmt.Fprintf(w, "        and %s\n", plural(more, "more thread"))
	}
}

func (w *samplesWriter) hotLines(hot map[sampledCall]int) {
	calls := byCount(hot, func(call sampledCall) string { return call.function + call.file + call.place })
	for i, call := range calls[:min(len(calls), listedLines)] {
		if i == 0 {
			fmt.Fprintf(w, "\n%s\n", w.heading.paint("Hottest lines:"))
		} else if hot[call] < w.least {
			break
		}
		fmt.Fprintf(w, "%s  %s%s\n", w.share(hot[call]), w.call(function{call.function, call.file}, call.isScript), call.place)
	}
}

func (w *samplesWriter) call(f function, isScript bool) string {
	colour := w.function
	if isScript {
		colour = w.script
	}
	if f.file == "" {
		return colour.paint(f.name)
	}
	return colour.paint(f.name) + " at " + w.file.paint(f.file)
}

// callees writes all that is under a node. Only a choice of callees is indented.
func (w *samplesWriter) callees(n *treeNode, indent string) {
	var chain []*treeNode
	shown, others, rest := n.busiest(w.least)
	for ; len(shown) == 1 && rest < max(w.least, 1); shown, others, rest = shown[0].busiest(w.least) {
		chain = append(chain, shown[0])
	}
	w.chain(chain, indent)
	hasRest := rest >= max(w.least, 1) && (len(shown) > 0 || rest >= detailFactor*w.least)
	for i, callee := range shown {
		last := i == len(shown)-1 && !hasRest
		w.node(callee, indent+choose(last, "`- ", "|- "))
		w.callees(callee, indent+choose(last, "   ", "|  "))
	}
	if hasRest {
		fmt.Fprintf(w, "%s          %s`- %s\n", w.share(rest), indent, w.faint.paint(plural(others, "other function")))
	}
}

// chain writes calls of which each is the only callee of the one before.
func (w *samplesWriter) chain(chain []*treeNode, indent string) {
	for i := 0; i < len(chain); i++ {
		end := i
		for w.fold && end >= chainHead && end < len(chain)-chainTail && chain[end].self < w.least {
			end++
		}
		if end-i > 1 {
			fmt.Fprintf(w, "%16s%s%s\n", "", indent, w.faint.paint(fmt.Sprintf("... %d more calls ...", end-i)))
			i = end
		}
		w.node(chain[i], indent)
	}
}

func (w *samplesWriter) node(n *treeNode, indent string) {
	self := ""
	if n.self > 0 {
		self = w.share(n.self)
	}
	fmt.Fprintf(w, "%s  %6s  %s%s%s%s\n", w.share(n.total), self, indent, w.call(n.function, n.isScript), w.places(n), choose(n.recursive, " [recursion]", ""))
}

// places gives a function's line, or its busiest lines with their shares.
func (w *samplesWriter) places(n *treeNode) string {
	places := byCount(n.places, itself)
	if len(places) == 1 {
		return places[0]
	}
	var texts []string
	for _, place := range places {
		if place != "" && len(texts) < listedPlaces && n.places[place] >= w.least {
			texts = append(texts, fmt.Sprintf("%s (%s)", place, strings.TrimSpace(w.share(n.places[place]))))
		}
	}
	return strings.Join(texts, ", ")
}

func (w *samplesWriter) reasons(name string, counts map[string]int) {
	reasons := byCount(counts, itself)
	for i, reason := range reasons {
		if i == 0 {
			fmt.Fprintf(w, "\n%s\n", w.alarm.paint("Why samples are "+strings.Trim(name, "[]")+":"))
		} else if w.fold && i == listedReasons {
			fmt.Fprintf(w, "        and %s\n", plural(len(reasons)-i, "more reason"))
			break
		}
		fmt.Fprintf(w, "%s  %s\n", w.share(counts[reason]), Escape(reason))
	}
}
