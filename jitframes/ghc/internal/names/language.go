package names

import (
	"path"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

const languageHaskell = 0x18 // DW_LANG_Haskell

// Haskell code is also named where no runtime is at work, as by `jitbt symbolize`.
func init() { object.RegisterLanguage(haskell{}) }

type haskell struct{}

func (haskell) Name() string { return "haskell" }

func (haskell) Demangle(f *object.File, symbol string, addr target.Addr) (string, bool) {
	// C has names like SSL_get_info too, but unlike Haskell it is in .eh_frame.
	name := Display(symbol)
	return name, name != symbol && f.HasSymbolPrefix(RuntimePrefix) && !f.KnownInEHFrame(addr)
}

// LeavesUnnamed is true because GHC gives unexported code no symbol, unless it is asked for labels.
func (haskell) LeavesUnnamed(f *object.File, label string) bool {
	return f.HasSymbolPrefix(RuntimePrefix) && !IsLabel(label)
}

// Locate cannot take GHC's DWARF at its word. Up to 9.0, ranges end with a procedure's
// first block. Code without a place in the source has a label for a name, and runs on
// under the line of the code before it.
func (haskell) Locate(f *object.File, dwarf *debuginfo.Info, at target.Addr) (found object.Location, ok bool) {
	addr := uint64(at)
	p, ok := dwarf.Preceding(addr, languageHaskell)
	if !ok {
		return found, false
	}
	// A sequence of lines ends with its section, so it bounds what the ranges do not.
	rowStart, file, line := p.Row(addr)
	if p.Start < p.UnitRange.Start-1 || !p.UnitRange.Contains(addr) && rowStart < p.Start {
		return found, false
	}
	// Later versions start a range one byte early, for the look-up at pc-1.
	entryStart, entryFile, _ := p.Row(p.Start + 1)
	inSource := entryStart >= p.Start
	if (inSource || rowStart == addr) && file != "" && line != 0 {
		found.File, found.Line = file, line
	}
	// The source's name, which a thunk shares with the binding around it, is better than the optimiser's.
	name, exported := Parse(p.LinkageName)
	named, inlined := inSource && p.Name != "", !isSourceOf(p.UnitFile(), entryFile)
	switch {
	case IsRuntime(p.LinkageName), exported && (!named || inlined):
		found.Function = Display(p.LinkageName)
	case !named:
		found.Function = f.SymbolName(at)
	case inlined:
		found.Function = p.Name // DWARF does not say of which module
	case exported:
		found.Function = Name{name.Module, p.Name}.String()
	default:
		found.Function = Name{moduleOf(p), p.Name}.String()
	}
	return found, dwarf.Err() == nil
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

// moduleOf finds a procedure's module in the symbols of those exported beside it.
func moduleOf(p debuginfo.Preceding) string {
	for symbol := range p.LinkageNames {
		if name, ok := Parse(symbol); ok && name.Module != RootModule {
			return name.Module
		}
	}
	return ""
}
