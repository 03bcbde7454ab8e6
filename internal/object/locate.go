package object

import (
	"cmp"
	"fmt"
	"path/filepath"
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
	// Folded means that other functions have the same code, so that the call may be to one of those.
	Folded bool
	// Nearest, as "FILE:LINE", is the line on record where Line is unknown because it may be that of an inlined function.
	Nearest string
}

// Locate names the calls at addr, innermost first. It returns at least one, and
// may download debug files. As in gdb, a C++ name has the types of its
// parameters only where there is no DWARF.
func (f *File) Locate(addr target.Addr) []Location {
	// DWARF has nothing on a PLT entry, but would be read whole to find that out.
	if name := f.pltName(uint64(addr)); name != "" {
		return []Location{{Function: Demangle(name) + "@plt"}}
	}
	var code debuginfo.Code
	if info := f.dwarf(); info != nil {
		for _, language := range languages {
			if location, ok := language.Locate(f, info, addr); ok {
				return []Location{location}
			}
		}
		code = info.CodeAt(uint64(addr))
	}
	calls := code.Calls
	if len(calls) == 0 {
		calls = []debuginfo.Location{{}}
	}
	locations := make([]Location, len(calls))
	for i, call := range calls {
		locations[i] = Location{Function: functionName(call), File: call.File, Line: call.Line}
		if name, language := f.demangleByLanguage(call.LinkageName, addr); language != "" {
			locations[i].Function = name
		}
	}
	outermost := &locations[len(calls)-1]
	switch {
	case outermost.Function == "": // assembly, or a build with line tables only
		outermost.Function = f.SymbolName(addr)
		if outermost.Line != 0 && !code.Assembly && len(calls) == 1 && f.hasDifferentNames(addr) {
			outermost.File, outermost.Line, code.Folded = "", 0, true
		}
	case code.Unscoped && calls[len(calls)-1].LinkageName == "":
		outermost.Function = f.scopedName(addr, outermost.Function)
	}
	if outermost.Folded = code.Folded; code.InlinesUnknown {
		if !code.Folded && outermost.Line != 0 {
			outermost.Nearest = fmt.Sprintf("%s:%d", filepath.Base(outermost.File), outermost.Line)
		}
		outermost.File, outermost.Line = "", 0
	}
	return locations
}

// hasDifferentNames reports whether the symbols at addr may be of different functions, so
// that a line cannot be paired with one. Variants of a constructor are one function,
// and so are read, __GI_read and read.localalias.
func (f *File) hasDifferentNames(addr target.Addr) bool {
	first := ""
	for raw := range f.namesAt(addr) {
		raw, _, _ = strings.Cut(raw, ".localalias")
		name := strings.TrimLeft(demangleWith(raw, demangle.NoParams, demangle.NoTemplateParams), "_")
		// glibc has these prefixes for the hidden names of a function.
		name = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(name, "GI_"), "EI_"), "_")
		if first = cmp.Or(first, name); name != first {
			return true
		}
	}
	return false
}

// scopedName completes a function's bare name from the one symbol at addr that has it.
func (f *File) scopedName(addr target.Addr, bare string) string {
	stem, scoped := bare, ""
	if !strings.HasPrefix(bare, "operator") {
		stem, _, _ = strings.Cut(bare, "<")
	}
	for raw := range f.namesAt(addr) {
		name := demangleWith(raw, demangle.NoParams)
		plain := demangleWith(raw, demangle.NoParams, demangle.NoTemplateParams, demangle.NoEnclosingParams)
		// Rust numbers its closures in DWARF, and not in every kind of symbol.
		isClosure := strings.HasPrefix(stem, "{closure") && strings.Contains(name, "{closure")
		if !isClosure && !strings.HasSuffix(strings.TrimSuffix(plain, "::<>"), "::"+stem) {
			continue
		}
		if scoped = cmp.Or(scoped, name); name != scoped {
			return bare
		}
	}
	return cmp.Or(scoped, bare)
}

// functionName uses a linkage name only if it is mangled. Others are aliases
// that the source does not show, such as glibc's __GI_raise.
func functionName(call debuginfo.Location) string {
	if call.LinkageName == "" {
		return call.Name
	}
	name := demangleWith(call.LinkageName, demangle.NoParams)
	if name == call.LinkageName && call.Name != "" {
		return call.Name
	}
	return name
}
