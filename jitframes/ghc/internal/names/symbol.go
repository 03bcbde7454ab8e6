// Package names names Haskell code by the symbols and the DWARF that GHC writes.
//
// Symbols have the form [PACKAGE_]MODULE_NAME_KIND, as in base_GHCziBase_zpzp_info
// for GHC.Base.++. Each part is Z-encoded, and so holds no underscore.
package names

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Name is a Haskell binding.
type Name struct{ Module, Binding string }

// String qualifies the binding by its module, if that is known.
func (n Name) String() string {
	if n.Module == "" {
		return n.Binding
	}
	return n.Module + "." + n.Binding
}

// RootModule holds the wrapper that GHC puts around a program's main.
const RootModule = ":Main"

const maxSymbolLength = 4096

// codeKinds end the symbols of code; longer ones come before their own endings.
var codeKinds = []string{"_con_info", "_con_entry", "_info", "_entry", "_slow"}

// Parse reads the symbol of compiled Haskell code.
func Parse(symbol string) (Name, bool) {
	for _, kind := range codeKinds {
		if stem, ok := strings.CutSuffix(symbol, kind); ok && len(symbol) <= maxSymbolLength {
			// A failure may mean that the binding itself is called "con".
			if name, ok := parseStem(stem); ok {
				return name, true
			}
		}
	}
	return Name{}, false
}

func parseStem(stem string) (Name, bool) {
	parts := strings.Split(stem, "_")
	if parts[0] == "" && len(parts) > 1 { // see IsLabel
		parts = parts[1 : len(parts)-1]
	}
	if len(parts) != 2 && len(parts) != 3 || IsRuntime(stem) {
		return Name{}, false
	}
	for i, part := range parts {
		var ok bool
		if parts[i], ok = decode(part); !ok {
			return Name{}, false
		}
	}
	name := Name{Module: parts[len(parts)-2], Binding: parts[len(parts)-1]}
	if first, _ := utf8.DecodeRuneInString(name.Module); !unicode.IsUpper(first) && name.Module != RootModule {
		return Name{}, false
	}
	return name, true
}

// IsLabel reports whether a symbol is one of those, without a size, that
// -fexpose-internal-symbols puts before all of a module's unexported code.
// They read _[PACKAGE_]MODULE_NAME_UNIQUE_KIND.
func IsLabel(symbol string) bool {
	_, ok := Parse(symbol)
	return ok && symbol[0] == '_'
}

// RuntimePrefix opens the symbols of the runtime's own code in Cmm.
const RuntimePrefix = "stg_"

// IsRuntime reports whether a symbol, or what Display makes of it, is the runtime's own.
func IsRuntime(symbol string) bool {
	return strings.HasPrefix(strings.TrimLeft(symbol, "_"), RuntimePrefix)
}

// Display returns the name to show for a symbol of code that runs on the Haskell stack.
func Display(symbol string) string {
	if name, ok := Parse(symbol); ok {
		return name.String()
	}
	if !IsRuntime(symbol) {
		return symbol
	}
	// Cmm names are not encoded, but for the # that ends a primitive's.
	if primitive, ok := strings.CutSuffix(symbol, "zh"); ok {
		return primitive + "#"
	}
	return strings.TrimSuffix(symbol, "_info")
}
