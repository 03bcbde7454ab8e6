// Package descriptor unwinds the frames of any JIT whose author has described
// them in a TOML file. docs/descriptor-format.md is the format's reference.
//
// A descriptor is a list of guarded rules, each much like a row of call frame
// information. Its code sections say which pcs it owns, and the first rule that
// matches a frame gives the CFA and the caller's registers. Carried words are
// extra registers that exist only during a walk.
//
// Loading goes from text to nodes (document.go) to checked expressions (load.go,
// scope.go, formula.go, rules.go), once for each architecture (arch.go). It needs
// no process. Attach binds the result to one, where step.go applies the rules and
// compile.go translates them for the C library.
package descriptor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	// format is the newest version of the format that this package reads.
	format      = 1
	sectionName = ".jitbt"
)

// A Descriptor is a checked description of one runtime's frames. It never
// changes, so it can be attached to many processes.
type Descriptor struct {
	// Path says where the descriptor came from.
	Path string

	readings map[*target.Arch]reading
}

// A description is what a descriptor says for one architecture.
type description struct {
	path, name string
	arch       *target.Arch
	// assumed means that nothing in the file shows that it was written for arch.
	assumed bool

	codes          []*code
	rules          []*rule
	carry, reenter []assignment
	shadow         *shadow
	// variables is indexed by slot. The carried words come last, from firstCarried on.
	variables    []variable
	firstCarried int
	// symbols holds the first mention of each symbol.
	symbols map[string]place
}

// Load reads and checks a descriptor file.
func Load(path string) (*Descriptor, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limits.Descriptor+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse checks the text of a descriptor. An error begins with path and the line.
func Parse(path string, text []byte) (*Descriptor, error) {
	if len(text) > limits.Descriptor {
		return nil, tooLarge(path)
	}
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("%s: not UTF-8 text, which a descriptor must be", path)
	}
	const byteOrderMark = "\ufeff"
	text = bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(byteOrderMark)), []byte("\r\n"), []byte("\n"))
	root, err := readDocument(path, text)
	if err != nil {
		return nil, err
	}
	return load(path, root)
}

func tooLarge(path string) error {
	return fmt.Errorf("%s: larger than the limit of %s for a descriptor", path, limits.Size(limits.Descriptor))
}

// Embedded returns the descriptors in a module's own section, which zero bytes
// part. A faulty one is reported in the error, and does not cost the others.
func Embedded(module *object.Module) ([]*Descriptor, error) {
	section, _ := module.Section(sectionName)
	if len(section) > limits.Descriptor {
		return nil, tooLarge(module.Path + ":" + sectionName)
	}
	var found []*Descriptor
	var faults []error
	texts := bytes.FieldsFunc(section, func(c rune) bool { return c == 0 })
	if len(texts) > limits.Embedded {
		return nil, fmt.Errorf("%s:%s: more than the limit of %d descriptors", module.Path, sectionName, limits.Embedded)
	}
	for i, text := range texts {
		d, err := Parse(fmt.Sprintf("%s(%s#%d)", module.Path, sectionName, i+1), text)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		found = append(found, d)
	}
	return found, errors.Join(faults...)
}

// A place is a line of a descriptor.
type place struct {
	path string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.path, p.line) }

func (p place) errorf(format string, args ...any) error {
	return fmt.Errorf("%v: %w", p, fmt.Errorf(format, args...))
}
