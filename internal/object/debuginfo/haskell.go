package debuginfo

import (
	"iter"
	"path"
	"strings"
)

const languageHaskell = 0x18

// A Procedure is a place in code that GHC compiled. What is unknown is left zero.
type Procedure struct {
	// Name is the source's, which a thunk shares with the binding around it.
	Location
	// Inlined means that Name is a binding of another module.
	Inlined bool
	// Symbols yields the linkage names of the module's procedures.
	Symbols iter.Seq[string]
}

// LocateHaskell is Locate for GHC's DWARF, which cannot be taken at its word. Up
// to 9.0, ranges end with a procedure's first block. Code without a place in the
// source has a label for a name, and runs on under the line of the code before it.
func (info *Info) LocateHaskell(addr uint64) (Procedure, bool) {
	listed, ok := info.listedUnits().Last(addr)
	if !ok {
		return Procedure{}, false
	}
	u := info.file.unitAt(listed.Value)
	if u == nil || u.root.language.n != languageHaskell {
		return Procedure{}, false
	}
	function, ok := u.outlined().functions.Last(addr)
	lines := u.lineTable()
	here := lines.rowAt(addr)
	// A sequence of lines ends with its section, so it bounds what the ranges do not.
	if !ok || function.Start < listed.Start-1 || !listed.Contains(addr) && here.addr < function.Start {
		return Procedure{}, false
	}
	found := Procedure{Symbols: u.linkageNames}
	// Later versions start a range one byte early, for the look-up at pc-1.
	entry := lines.rowAt(function.Start + 1)
	inSource := entry.addr >= function.Start
	if inSource || here.addr == addr {
		found.Location = lines.location(here.position)
	}
	name, linkageName := u.namesOf(function.Value)
	if found.LinkageName = linkageName; inSource {
		home := under(u.text(".debug_info", u.root.directory), u.text(".debug_info", u.root.name))
		found.Name, found.Inlined = name, !isSourceOf(home, lines.paths.path(entry.file))
	}
	return found, info.Err() == nil
}

// isSourceOf reports whether a file is the compiled one, or what a preprocessor
// made that from, as Parser.y is for dist/Parser.hs.
func isSourceOf(compiled, file string) bool {
	if path.Ext(file) == path.Ext(compiled) {
		return path.Clean(file) == path.Clean(compiled)
	}
	stem := func(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
	return stem(file) == stem(compiled)
}

func (u *unit) linkageNames(yield func(string) bool) {
	for _, function := range u.outlined().functions.Entries() {
		if _, linkageName := u.namesOf(function.Value); !yield(linkageName) {
			return
		}
	}
}
