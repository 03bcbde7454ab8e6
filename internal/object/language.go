package object

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

// A Language names the code of a compiler whose symbols and DWARF do not mean what C's do.
// Each method is asked about every file, and answers only for its own code.
type Language interface {
	// Name is the Kind of its calls in registered code.
	Name() string
	// Locate names addr by the file's DWARF.
	Locate(f *File, dwarf *debuginfo.Info, addr target.Addr) (Location, bool)
	// Demangle gives the source form of the symbol at addr.
	Demangle(f *File, symbol string, addr target.Addr) (string, bool)
	// LeavesUnnamed reports whether code without a symbol or call frame information
	// may follow a label, and so be mistaken for a part of it.
	LeavesUnnamed(f *File, label string) bool
}

var languages []Language

// RegisterLanguage adds a language for all files, with or without a process. Call it from init.
func RegisterLanguage(language Language) { languages = append(languages, language) }

// SymbolName names code by its symbol alone.
func (f *File) SymbolName(addr target.Addr) string {
	symbol, _ := f.symbolAt(addr)
	if name, language := f.demangleByLanguage(symbol.Name, addr); language != "" {
		return name
	}
	return Demangle(symbol.Name)
}

// LanguageAt names the language that knows the symbol at addr, if one does.
func (f *File) LanguageAt(addr target.Addr) string {
	symbol, _ := f.symbolAt(addr)
	_, language := f.demangleByLanguage(symbol.Name, addr)
	return language
}

// demangleByLanguage returns empty strings if no language knows the symbol.
func (f *File) demangleByLanguage(symbol string, addr target.Addr) (name, language string) {
	for _, language := range languages {
		if name, ok := language.Demangle(f, symbol, addr); ok {
			return name, language.Name()
		}
	}
	return "", ""
}

// HasText reports whether the file holds a text anywhere.
func (f *File) HasText(text string) bool { return bytes.Contains(f.data, []byte(text)) }
