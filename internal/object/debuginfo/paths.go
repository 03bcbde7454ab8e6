package debuginfo

import (
	"math"
	"path"
	"strings"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/limits"
)

// What the columns of DWARF 5's lists of files and directories hold.
const (
	columnPath      = 1
	columnDirectory = 2
)

// A pathTable is the source files that a line table numbers. Directory 0 is
// where the compiler ran.
type pathTable struct {
	unit               *unit
	directories, files []pathEntry
}

type pathEntry struct {
	name      value
	directory uint64
	joined    string // "" until first needed
}

func readPaths(u *unit, c *decode.Cursor, enc encoding) pathTable {
	budget := u.file.budget
	if enc.version >= 5 {
		return pathTable{u, readPathColumns(c, enc, budget), readPathColumns(c, enc, budget)}
	}
	// Before version 5 both lists count from 1, and end with an empty name.
	t := pathTable{u, make([]pathEntry, 1), make([]pathEntry, 1)}
	for start := c.Pos(); len(c.CString(math.MaxUint64)) > 0; start = c.Pos() {
		t.directories = limits.Append(budget, t.directories, pathEntry{name: value{formString, start}})
	}
	for start := c.Pos(); len(c.CString(math.MaxUint64)) > 0; start = c.Pos() {
		t.files = limits.Append(budget, t.files, pathEntry{name: value{formString, start}, directory: c.ULEB()})
		c.ULEB() // time
		c.ULEB() // size
	}
	return t
}

func readPathColumns(c *decode.Cursor, enc encoding, budget *limits.Budget) (entries []pathEntry) {
	type column struct {
		content uint64
		form    form
	}
	columns := make([]column, c.Uint(1))
	for i := range columns {
		columns[i] = column{c.ULEB(), form(c.ULEB())}
	}
	for range min(c.ULEB(), c.Left()) {
		var e pathEntry
		for _, column := range columns {
			switch v := enc.readValue(c, column.form); column.content {
			case columnPath:
				e.name = v
			case columnDirectory:
				e.directory = v.n
			}
		}
		if c.Failed() || budget.Err() != nil {
			break
		}
		entries = limits.Append(budget, entries, e)
	}
	return entries
}

// path returns a file's full path, or "".
func (t *pathTable) path(number uint32) string {
	if uint64(number) >= uint64(len(t.files)) {
		return ""
	}
	file := &t.files[number]
	if file.joined == "" && file.directory < uint64(len(t.directories)) {
		name := t.unit.text(".debug_line", file.name)
		if file.directory != 0 {
			name = under(t.unit.text(".debug_line", t.directories[file.directory].name), name)
		}
		file.joined = under(t.compilationDirectory(), name)
		t.unit.file.budget.Spend(len(file.joined))
	}
	return file.joined
}

func (t *pathTable) compilationDirectory() string {
	if name := t.directories[0].name; name.present() {
		return t.unit.text(".debug_line", name)
	}
	return t.unit.text(".debug_info", t.unit.root.directory)
}

// under joins without cleaning, since ".." may follow a symbolic link.
func under(directory, name string) string {
	if directory == "" || name == "" || path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(directory, "/") + "/" + name
}
