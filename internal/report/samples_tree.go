package report

import (
	"cmp"
	"maps"
	"slices"
)

// A function is what the tree of samples merges calls by.
type function struct{ name, file string }

// A treeNode is a function under one chain of callers.
type treeNode struct {
	function
	isScript, isDetail bool
	// total counts the samples that pass through it, and self those that end in it.
	total, self int
	places      map[string]int
	// recursive means that calls of functions which are shown already were left out before it.
	recursive bool
	callees   map[function]*treeNode
}

// A profile is the samples as their text shows them.
type profile struct {
	root treeNode
	// hot counts samples by their innermost script call, or their innermost call if they have none.
	hot map[sampledCall]int
	// cutShort and unread count samples by their reasons.
	cutShort, unread map[string]int
}

func profileOf(samples *Samples, options Options) *profile {
	p := &profile{hot: map[sampledCall]int{}, cutShort: map[string]int{}, unread: map[string]int{}}
	names := callNames{detail: options.Detail}
	for stack, count := range samples.All() {
		rows, _ := stack.Rows(options.Selection)
		if options.Fold {
			rows = samples.withoutPlumbing(rows)
		}
		var calls []sampledCall
		switch {
		case len(stack.Frames) == 0:
			calls, p.unread[stack.Stop] = append(calls, sampledCall{function: unreadName}), p.unread[stack.Stop]+count
		case stack.Stop != "":
			calls, p.cutShort[stack.Stop] = append(calls, sampledCall{function: cutShortName}), p.cutShort[stack.Stop]+count
		case len(rows) == 0:
			calls = append(calls, sampledCall{function: noScriptsName})
		}
		innermost := slices.IndexFunc(rows, isScriptRow)
		for i, row := range slices.Backward(rows) {
			call := names.of(row)
			call.isDetail = i < innermost && samples.isPlumbing(row)
			calls = append(calls, call)
		}
		if len(rows) > 0 {
			p.hot[names.of(rows[max(0, innermost)])] += count
		}
		p.root.add(calls, count, options.Fold)
	}
	return p
}

// add counts a stack, outermost call first. To fold recursions it keeps the first call of each
// function, the direct caller of that, and the innermost call. So no function loses a sample.
func (n *treeNode) add(calls []sampledCall, count int, fold bool) {
	seen := map[function]bool{}
	isNew := func(call sampledCall) bool { return !seen[function{call.function, call.file}] }
	n.total += count
	place, skipped := "", false
	for i, call := range calls {
		key, repeated := function{call.function, call.file}, fold && !isNew(call)
		seen[key] = true
		if repeated && i+1 < len(calls) && !isNew(calls[i+1]) {
			skipped = true
			continue
		}
		if repeated && n.function == key {
			// Calls without names may be of different functions.
			n.recursive = n.recursive || call.function != "??"
		} else {
			n.countPlace(place, count)
			n = n.callee(key)
			n.total, n.isScript, n.isDetail, n.recursive = n.total+count, call.isScript, call.isDetail, n.recursive || skipped
		}
		place, skipped = call.place, false
	}
	n.countPlace(place, count)
	n.self += count
}

func (n *treeNode) callee(key function) *treeNode {
	if n.callees == nil {
		n.callees = map[function]*treeNode{}
	}
	if n.callees[key] == nil {
		n.callees[key] = &treeNode{function: key}
	}
	return n.callees[key]
}

func (n *treeNode) countPlace(place string, count int) {
	if n.places == nil {
		n.places = map[string]int{}
	}
	n.places[place] += count
}

// busiest lists the callees that have at least so many samples, the busiest first, and sums up
// the rest. A runtime's own function needs detailFactor times as many.
func (n *treeNode) busiest(least int) (shown []*treeNode, others, samples int) {
	for _, callee := range n.callees {
		if callee.total >= least && (!callee.isDetail || callee.total >= detailFactor*least) {
			shown = append(shown, callee)
		} else {
			others, samples = others+1, samples+callee.total
		}
	}
	slices.SortFunc(shown, func(a, b *treeNode) int {
		return cmp.Or(b.total-a.total, cmp.Compare(a.name, b.name), cmp.Compare(a.file, b.file))
	})
	return shown, others, samples
}

// byCount lists a map's keys, the most frequent first.
func byCount[K comparable](counts map[K]int, text func(K) string) []K {
	return slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(text(a), text(b))) })
}

func itself(text string) string { return text }
