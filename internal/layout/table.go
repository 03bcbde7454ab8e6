package layout

import (
	"fmt"
	"math"
	"slices"
)

// None stands in a row for a version that lacks the field, or in which it was not checked.
const None = math.MinInt

// A Table picks one version's column from rows that have a value for each version.
// The zero Table has no column, and gives only missing fields.
type Table struct {
	origin Origin
	column int
}

// TableFor returns the column of a version among those that the rows list, in their order.
func TableFor[V comparable](version V, columns ...V) Table {
	column := slices.Index(columns, version)
	if column < 0 {
		return Table{}
	}
	return Table{Origin(fmt.Sprintf("the table of version %v", version)), column}
}

// Known reports whether the version has a column.
func (t Table) Known() bool { return t.origin != "" }

// Of returns this version's value in a row. A row of one value holds for every
// version that has a column.
func (t Table) Of(row ...int) Field {
	value := Pick(t, row...)
	return t.origin.GivesIf(value, t.Known() && value != None && (len(row) == 1 || t.column < len(row)))
}

// Pick is Of for what is not a number, such as a list of opcodes. It returns the
// zero value for a version that has no column.
func Pick[T any](t Table, row ...T) (value T) {
	switch {
	case !t.Known():
	case len(row) == 1:
		value = row[0]
	case t.column < len(row):
		value = row[t.column]
	}
	return value
}
