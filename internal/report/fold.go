package report

import (
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// keptAtEnds rows of a recursion are shown on each side of the fold.
	keptAtEnds = 4
	// minFolded rows are the fewest that are worth hiding.
	minFolded = 16
)

// A site is what a recursion repeats. Arguments are no part of it.
type site struct {
	pc           target.Addr
	function     string
	line, column int
}

func (r Row) site() site { return site{r.Frame.PC, r.Call.Function, r.Call.Line, r.Call.Column} }

func (r Row) sameAs(other Row) bool { return r.Frame == other.Frame && r.Call == other.Call }

// fold returns the parts of rows to show. Between two parts lie only calls
// from sites that are shown before them, so this also shortens recursions that
// have no fixed period, such as a parser's.
func fold(rows []Row) (parts [][]Row, hidden []int) {
	seen := map[site]bool{}
	partStart, runStart := 0, 0
	for i := 0; i <= len(rows); i++ {
		if i < len(rows) && (i > 0 && rows[i].sameAs(rows[i-1]) || seen[rows[i].site()]) {
			continue
		}
		if from, to := runStart+keptAtEnds, i-keptAtEnds; to-from >= minFolded {
			parts, hidden = append(parts, rows[partStart:from]), append(hidden, to-from)
			partStart = to
		}
		if runStart = i + 1; i < len(rows) {
			seen[rows[i].site()] = true
		}
	}
	return append(parts, rows[partStart:]), hidden
}

// group puts equal stacks together, in the order of each group's first. The kernel's threads must
// also wait for the same thing; a heading of green ones has a line for each.
func group(stacks []*Stack, options Options) (groups [][]*Stack) {
	if len(stacks) == 1 {
		return [][]*Stack{stacks}
	}
	seed := maphash.MakeSeed()
	byHash, byFrames := map[uint64]int{}, map[sharedFrames]int{}
	for _, stack := range stacks {
		if at, ok := byFrames[stack.shared()]; ok && stack.IsGreen() {
			groups[at] = append(groups[at], stack)
			continue
		}
		rows, _ := stack.Rows(options.Selection)
		hash := maphash.String(seed, waitOf(stack))
		for _, row := range rows {
			hash = hash*31 + maphash.Comparable(seed, row.site())
			for _, arg := range slices.Concat(row.Call.Args(), row.Call.ReadLocals()) {
				hash += maphash.Comparable(seed, arg)
			}
		}
		if at, ok := byHash[hash]; ok && sameStack(groups[at][0], stack, options) {
			groups[at] = append(groups[at], stack)
		} else {
			byHash[hash] = len(groups)
			groups = append(groups, []*Stack{stack})
		}
		byFrames[stack.shared()] = byHash[hash]
	}
	return groups
}

// waitOf is equal for threads whose headings say the same of their waits.
func waitOf(stack *Stack) string {
	if stack.Status == nil || stack.IsGreen() {
		return ""
	}
	status := stack.Status
	key := []byte(status.Reason + "\x00" + status.Note)
	for _, object := range status.Objects {
		key = binary.LittleEndian.AppendUint64(key, uint64(object))
	}
	for _, word := range [...]int{status.WaitsFor, status.Owner.OwnID, int(status.Owner.Pointer)} {
		key = binary.LittleEndian.AppendUint64(key, uint64(word))
	}
	return string(key)
}

func sameStack(a, b *Stack, options Options) bool {
	rowsA, moreA := a.Rows(options.Selection)
	rowsB, moreB := b.Rows(options.Selection)
	return a.Stop == b.Stop && waitOf(a) == waitOf(b) && a.mounted() == b.mounted() && moreA == moreB && slices.EqualFunc(rowsA, rowsB, func(x, y Row) bool {
		return x.Number == y.Number && x.Frame.PC == y.Frame.PC && (x.Call == y.Call ||
			options.Detail.Describe(x.Call) == options.Detail.Describe(y.Call) && slices.Equal(x.Call.ReadLocals(), y.Call.ReadLocals()))
	})
}
