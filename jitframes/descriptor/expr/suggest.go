package expr

import (
	"fmt"
	"slices"
	"strings"
)

// Suggest returns `; did you mean "NAME"?` for the known name that is closest
// to a misspelt one, ready to end a message, or "" if none is close.
func Suggest(name string, known []string) string {
	const maxEdits, maxName = 3, 100
	if len(name) > maxName {
		return ""
	}
	best, fewest := "", min(max(len(name)/3, 1), maxEdits)+1
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if len(candidate) > len(name)+maxEdits {
			continue
		}
		// A name that shares no letter with another is not a misspelling of it.
		if n := edits(strings.ToLower(name), strings.ToLower(candidate)); n < fewest && n < len(name) {
			best, fewest = candidate, n
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// edits counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func edits(a, b string) int {
	// cost[i][j] is the answer for a[:i] and b[:j].
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			if i == 0 || j == 0 {
				cost[i][j] = i + j
				continue
			}
			change := cost[i-1][j-1] + int(truth(a[i-1] != b[j-1]))
			cost[i][j] = min(change, cost[i-1][j]+1, cost[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				cost[i][j] = min(cost[i][j], cost[i-2][j-2]+1)
			}
		}
	}
	return cost[len(a)][len(b)]
}
