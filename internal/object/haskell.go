package object

import (
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/object/ghcname"
	"github.com/jitbt/jitbt/internal/target"
)

// hasHaskell reports whether the file defines or uses code of GHC's runtime.
func (f *File) hasHaskell() bool {
	if f.haskell == nil {
		f.haskell = new(bool)
		for _, table := range f.allTables() {
			for i := 0; i < table.len() && !*f.haskell; i++ {
				*f.haskell = table.at(i).startsWith(ghcname.RuntimePrefix)
			}
		}
	}
	return *f.haskell
}

// HasHaskell reports whether the module defines or uses code of GHC's runtime.
func (m *Module) HasHaskell() bool { return m.contents().hasHaskell() }

// symbolName names code by its symbol alone.
func (f *File) symbolName(addr target.Addr) string {
	symbol, _ := f.symbolAt(addr)
	// C has names like SSL_get_info too, but unlike Haskell it is in .eh_frame.
	name := ghcname.Display(symbol.Name)
	if name != symbol.Name && f.hasHaskell() && (f.framesNeedProcess() || !f.inEHFrame(uint64(addr))) {
		return name
	}
	return Demangle(symbol.Name)
}

// procedureName prefers the source's name to the one that the optimiser left.
func (f *File) procedureName(p debuginfo.Procedure, addr target.Addr) string {
	name, exported := ghcname.Parse(p.LinkageName)
	switch {
	case ghcname.IsRuntime(p.LinkageName), exported && (p.Name == "" || p.Inlined):
		return ghcname.Display(p.LinkageName)
	case p.Name == "":
		return f.symbolName(addr)
	case p.Inlined:
		return p.Name // DWARF does not say of which module
	case !exported:
		name.Module = moduleOf(p)
	}
	name.Binding = p.Name
	return name.String()
}

// moduleOf finds a procedure's module in the symbols of those exported beside it.
func moduleOf(p debuginfo.Procedure) string {
	for symbol := range p.Symbols {
		if name, ok := ghcname.Parse(symbol); ok && name.Module != ghcname.RootModule {
			return name.Module
		}
	}
	return ""
}
