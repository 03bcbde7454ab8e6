package code

import (
	"encoding/binary"
	"sort"
)

// A Position is a place in a script, and the inlined call that it belongs to.
type Position uint64

// ScriptOffset counts UTF-16 units. It is negative if there is none, as for a line of V8's own source.
func (p Position) ScriptOffset() int {
	const externalFlag = 1
	if p&externalFlag != 0 {
		return -1
	}
	return int(p>>1&(1<<30-1)) - 1
}

// InliningID is negative in the function that was compiled.
func (p Position) InliningID() int { return int(p>>31&(1<<16-1)) - 1 }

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

var allRules = []positionRule{oneFlag, twoFlags, threeFlags}

// FunctionEntry is the code offset before the first instruction, where tables start.
const FunctionEntry = -1

type positionEntry struct {
	codeOffset int
	position   Position
}

// A PositionTable is in the order of code offsets.
type PositionTable []positionEntry

// decode reads a whole table, and reports whether it is well formed.
func (rule positionRule) decode(data []byte) (table PositionTable, ok bool) {
	entry := positionEntry{codeOffset: FunctionEntry}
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
		entry.position += Position(move)
		table, data = append(table, entry), data[n+m:]
	}
	return table, true
}

// At returns the last position at or before a code offset.
func (t PositionTable) At(codeOffset int) (Position, bool) {
	after := sort.Search(len(t), func(i int) bool { return t[i].codeOffset > codeOffset })
	if after == 0 {
		return 0, false
	}
	return t[after-1].position, true
}

// Has reports whether an entry starts at a code offset.
func (t PositionTable) Has(codeOffset int) bool {
	_, found := sort.Find(len(t), func(i int) int { return codeOffset - t[i].codeOffset })
	return found
}

// positionRules lists the rules that this build may use.
func (x *Index) positionRules() []positionRule {
	if flags, known := x.layout.PositionFlags.Lookup(); known {
		return []positionRule{positionRule(flags)}
	}
	return allRules
}

// Positions decodes the table of machine code. Nothing there could show a rule
// to be wrong, so it is empty unless the version's is known.
func (x *Index) Positions(data []byte) (table PositionTable) {
	if rules := x.positionRules(); len(rules) == 1 {
		table, _ = rules[0].decode(data)
	}
	return table
}
