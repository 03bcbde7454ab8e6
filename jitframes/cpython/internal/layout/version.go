package layout

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A Build says which CPython a module holds. What is unknown is left empty.
type Build struct {
	// Branch is "3.12", and Version "3.12.1". A branch's layout is fixed from its first release candidate.
	Branch, Version         string
	IsPreview               bool
	IsDebug, IsFreeThreaded bool
}

// ExtensionSuffix starts the text from which the interpreter makes the names of extension modules.
const ExtensionSuffix = ".cpython-3"

var suffixRest = lazy.Regexp(`^(\d{1,2})([a-z]*)[-.]`)

// ReadBuild finds the build of the interpreter whose _PyRuntime is at state.
func ReadBuild(mem *target.Memory, module *object.Module, state target.Addr) (b Build) {
	_, b.IsDebug = module.Lookup("_Py_NegativeRefcount")
	r := mem.Reader()
	if state != 0 && string(r.Bytes(state, len(cookie))) == cookie {
		if number, isFree := r.U64(state+8), r.U64(state+16) != 0; r.Err() == nil {
			b.setNumber(number)
			b.IsFreeThreaded = isFree
		}
	} else if symbol, found := module.Lookup("Py_Version"); found {
		if number, err := mem.Uint(symbol.Addr, 4); err == nil {
			b.setNumber(number)
		}
	}
	if _, exports := module.Lookup("Py_GetVersion"); b.Branch == "" || !exports {
		b.readConstants(module.Constants())
	}
	return b
}

// setNumber decodes a PY_VERSION_HEX.
func (b *Build) setNumber(number uint64) {
	level := number >> 4 & 0xf
	b.Branch, b.IsPreview = fmt.Sprintf("%d.%d", number>>24, number>>16&0xff), level < 0xc
	b.Version = fmt.Sprintf("%s.%d", b.Branch, number>>8&0xff)
	if name := map[uint64]string{0xa: "a", 0xb: "b", 0xc: "rc"}[level]; name != "" {
		b.Version += name + strconv.FormatUint(number&0xf, 10)
	}
}

// readConstants is for a build before 3.11, or one that hides its symbols.
func (b *Build) readConstants(constants []byte) {
	branch := b.Branch
	for rest, more := constants, true; more; {
		_, rest, more = bytes.Cut(rest, []byte(ExtensionSuffix))
		if match := suffixRest().FindSubmatch(rest[:min(len(rest), 16)]); match != nil {
			branch, b.IsDebug = "3."+string(match[1]), b.IsDebug || bytes.ContainsRune(match[2], 'd')
		}
	}
	if b.Branch != "" || branch == "" {
		return
	}
	b.Branch, b.Version = branch, branch
	if match := regexp.MustCompile(regexp.QuoteMeta(branch) + `\.\d+(?:([ab])\d+|rc\d+)?\+?\x00`).FindSubmatch(constants); match != nil {
		b.Version, b.IsPreview = string(match[0][:len(match[0])-1]), match[1] != nil
	}
}

// String gives the version as Python's own programs are named: "3.13.1t".
func (b Build) String() string {
	text := b.Version
	if b.IsFreeThreaded {
		text += "t"
	}
	if b.IsDebug {
		text += "d"
	}
	return text
}
