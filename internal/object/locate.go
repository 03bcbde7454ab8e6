package object

import (
	"cmp"
	"strings"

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
	var calls []debuginfo.Location
	if info := f.dwarf(); info != nil {
		calls = info.Locate(uint64(addr))
	}
	if len(calls) == 0 {
		return []Location{{Function: f.symbolName(addr)}}
	}
	locations := make([]Location, len(calls))
	for i, call := range calls {
		if i == len(calls)-1 && call.LinkageName == "" {
			call.LinkageName = f.linkageName(addr, call.Name)
		}
		locations[i] = Location{demangleWith(cmp.Or(call.LinkageName, call.Name), demangle.NoParams), call.File, call.Line}
	}
	return locations
}

func (f *File) symbolName(addr target.Addr) string {
	if name := f.pltName(uint64(addr)); name != "" {
		return Demangle(name) + "@plt"
	}
	symbol, _ := f.Symbol(addr)
	return Demangle(symbol.Name)
}

// linkageName asks the symbol table for what DWARF leaves out: the name of
// assembly code, and the scope of a C++ function with internal linkage.
func (f *File) linkageName(addr target.Addr, name string) string {
	symbol, _ := f.Symbol(addr)
	if name == "" {
		return symbol.Name
	}
	// The symbol may be that of another function, which the linker merged with this one.
	bare, _, _ := strings.Cut(name, "<")
	if strings.HasPrefix(symbol.Name, "_Z") && strings.Contains(demangleWith(symbol.Name, demangle.NoParams), bare) {
		return symbol.Name
	}
	return ""
}
