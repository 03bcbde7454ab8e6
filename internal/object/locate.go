package object

import (
	"github.com/ianlancetaylor/demangle"

	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

// A Location is one native call at an address. What is unknown is left empty.
type Location struct {
	Function string
	File     string
	Line     int
}

// Locate names the calls at addr, innermost first. It returns at least one, and
// may download debug files. As in gdb, a C++ name has the types of its
// parameters only where there is no DWARF.
func (f *File) Locate(addr target.Addr) []Location {
	// DWARF has nothing on a PLT entry, but would be read whole to find that out.
	if name := f.pltName(uint64(addr)); name != "" {
		return []Location{{Function: Demangle(name) + "@plt"}}
	}
	var calls []debuginfo.Location
	if info := f.dwarf(); info != nil {
		if p, ok := info.LocateHaskell(uint64(addr)); ok {
			return []Location{{f.procedureName(p, addr), p.File, p.Line}}
		}
		calls = info.Locate(uint64(addr))
	}
	if len(calls) == 0 {
		calls = []debuginfo.Location{{}}
	}
	locations := make([]Location, len(calls))
	for i, call := range calls {
		locations[i] = Location{functionName(call), call.File, call.Line}
	}
	// Assembly may have lines without a function.
	if outermost := &locations[len(calls)-1]; outermost.Function == "" {
		outermost.Function = f.symbolName(addr)
	}
	return locations
}

// functionName uses a linkage name only if it is mangled. Others are aliases
// that the source does not show, such as glibc's __GI_raise.
func functionName(call debuginfo.Location) string {
	name := demangleWith(call.LinkageName, demangle.NoParams)
	if name == call.LinkageName && call.Name != "" {
		return call.Name
	}
	return name
}
