package v8

import (
	"encoding/binary"
	"sort"
)

// A sourcePosition is a place in a script, and the inlined call that it belongs to.
type sourcePosition uint64

// scriptOffset counts UTF-16 units. It is negative if there is none, as for a line of V8's own source.
func (p sourcePosition) scriptOffset() int {
	const externalFlag = 1
	if p&externalFlag != 0 {
		return -1
	}
	return int(p>>1&(1<<30-1)) - 1
}

// inliningID is negative in the function that was compiled.
func (p sourcePosition) inliningID() int { return int(p>>31&(1<<16-1)) - 1 }

// A position table is a run of pairs of varints: how far the code offset moves,
// above some flags, and how far the position does. A positionRule is the number
// of those flags, which no constant tells. A wrong one gives believable lines.
type positionRule uint

const (
	oneFlag    positionRule = 1 // is a statement
	twoFlags   positionRule = 2 // is breakable
	threeFlags positionRule = 3 // the position is absolute

	absoluteFlag = 1 << 2
)

// functionEntry is the code offset before the first instruction, where tables start.
const functionEntry = -1

type positionEntry struct {
	codeOffset int
	position   sourcePosition
}

// A positionTable is in the order of code offsets.
type positionTable []positionEntry

// decode reads a whole table, and reports whether it is well formed.
func (rule positionRule) decode(data []byte) (table positionTable, ok bool) {
	entry := positionEntry{codeOffset: functionEntry}
	for len(data) > 0 {
		step, n := binary.Uvarint(data)
		if n <= 0 || step>>32 != 0 {
			return nil, false
		}
		move, m := binary.Varint(data[n:])
		if m <= 0 {
			return nil, false
		}
		if rule >= threeFlags && step&absoluteFlag != 0 {
			entry.position = 0
		}
		entry.codeOffset += int(step >> rule)
		entry.position += sourcePosition(move)
		table, data = append(table, entry), data[n+m:]
	}
	return table, true
}

// at returns the last position at or before a code offset.
func (t positionTable) at(codeOffset int) (sourcePosition, bool) {
	after := sort.Search(len(t), func(i int) bool { return t[i].codeOffset > codeOffset })
	if after == 0 {
		return 0, false
	}
	return t[after-1].position, true
}

// positionRules lists the rules that this build may use.
func (r *runtime) positionRules() []positionRule {
	if r.names.provenRules != nil {
		return r.names.provenRules
	}
	return r.layout.names.positionRules
}

// codePositions decodes the table of machine code. Nothing there could show a rule
// to be wrong, so it is empty unless the version's is known.
func (r *runtime) codePositions(data []byte) positionTable {
	rules := r.positionRules()
	if len(rules) != 1 {
		return nil
	}
	table, _ := rules[0].decode(data)
	return table
}
