package assembly

import (
	"sort"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	maxNesting = 64
	// maxUnsorted bounds a search row by row, which only modules that a program builds as it runs need.
	maxUnsorted = 1 << 20
)

// MethodName returns the name of a row of the methods' table as the runtime's traces have it, such as
// "System.Collections.Generic.List`1.Enumerator.MoveNext".
func (m *Metadata) MethodName(r *target.Reader, method uint32) string {
	name, owner := m.text(r, m.cell(r, methodDef, method, methodName)), m.ownerOf(r, method)
	for depth := 0; r.Err() == nil; depth++ {
		if depth == maxNesting {
			r.Failf("types nest too deeply")
		}
		name = m.text(r, m.cell(r, typeDef, owner, typeName)) + "." + name
		if space := m.text(r, m.cell(r, typeDef, owner, typeNamespace)); space != "" {
			name = space + "." + name
		}
		nesting := m.find(r, nestedClass, nestedType, owner)
		if nesting == 0 {
			break
		}
		owner = m.cell(r, nestedClass, nesting, enclosingType)
	}
	return name
}

// ownerOf returns a method's type. Each type has a run of methods, or of pointers to them.
func (m *Metadata) ownerOf(r *target.Reader, method uint32) uint32 {
	if m.rows[methodPtr] > 0 {
		method = m.scan(r, methodPtr, 0, method)
	}
	return m.lastAtMost(r, typeDef, typeMethods, method)
}

// lastAtMost searches a column that is in order. It returns zero if every row has more than value.
func (m *Metadata) lastAtMost(r *target.Reader, t table, column int, value uint32) uint32 {
	return uint32(sort.Search(int(m.rows[t]), func(i int) bool { return m.cell(r, t, uint32(i+1), column) > value }))
}

// find returns the row that has a value in a table's key, or zero.
func (m *Metadata) find(r *target.Reader, t table, key int, value uint32) uint32 {
	if m.sorted&(1<<t) == 0 {
		return m.scan(r, t, key, value)
	}
	if row := m.lastAtMost(r, t, key, value); row != 0 && m.cell(r, t, row, key) == value {
		return row
	}
	return 0
}

func (m *Metadata) scan(r *target.Reader, t table, column int, value uint32) uint32 {
	if m.rows[t] > maxUnsorted {
		r.Failf("table %#x of the metadata is too long to search", t)
	}
	for row := uint32(1); row <= m.rows[t] && r.Err() == nil; row++ {
		if m.cell(r, t, row, column) == value {
			return row
		}
	}
	return 0
}
