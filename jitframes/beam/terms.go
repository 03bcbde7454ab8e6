package beam

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/target"
)

// The tags in the low bits of a term.
const (
	tagMask, listTag = 3, 1
	// A pointer may also be marked as a literal's.
	pointerTags = 7

	immediateBits, immediateMask = 4, 1<<4 - 1
	pidTag, smallTag             = 0x3, 0xf

	atomBits, atomMask, atomTag = 6, 1<<6 - 1, 0xb
	emptyList                   = 0x3b
)

const (
	atomsPerSegment = 1024
	maxAtomSize     = 255 * utf8.UTFMax
	maxPathLength   = 4096

	// A binary opens with a header that says whether its bytes follow, or a pointer to them.
	subBinaryHeader               = 0x124
	binaryBytes, subBinaryPointer = 16, 8

	// A function's name is two atoms and an arity, just before its entry.
	nameSize = 3 * word
)

// atom returns the text of an atom.
func (r *runtime) atom(read *target.Reader, term target.Addr) string {
	table := r.findAtomTable()
	if table == 0 {
		read.Failf("the table of atoms was not found")
	} else if term&atomMask != atomTag {
		read.Failf("%v is no atom", term)
	}
	return r.atomIn(read, table, term>>atomBits)
}

func (r *runtime) atomIn(read *target.Reader, table, index target.Addr) string {
	f := &r.fields
	if index >= target.Addr(read.U32(f.atomCount.At(read, table))) {
		read.Failf("there is no atom %d", uint64(index))
	}
	segment := read.Word(read.Word(f.atomSegments.At(read, table)) + index/atomsPerSegment*word)
	atom := read.Word(segment + index%atomsPerSegment*word)
	size, text := int(read.U16(f.atomSize.At(read, atom))), read.Word(f.atomText.At(read, atom))
	if size > maxAtomSize {
		read.Failf("the atom at %v is too long", atom)
	}
	if f.atomIsBinary.Is(1) {
		if binary := text &^ pointerTags; read.Word(binary) == subBinaryHeader {
			text = read.Word(binary+subBinaryPointer) &^ tagMask
		} else {
			text = binary + binaryBytes
		}
	}
	return string(read.Bytes(text, size))
}

var bareAtom = lazy.Regexp(`^[a-zß-öø-ÿ][0-9A-Za-z_À-ÖØ-öø-ÿ]*$`)

// quoted writes an atom as the emulator does.
func quoted(atom string) string {
	if bareAtom().MatchString(atom) {
		return atom
	}
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(atom) + "'"
}

// functionName reads the module, function and arity at an address.
func (r *runtime) functionName(read *target.Reader, at target.Addr) string {
	module, function := r.atom(read, read.Word(at)), r.atom(read, read.Word(at+word))
	return fmt.Sprintf("%s:%s/%d", quoted(module), quoted(function), read.U8(at+2*word))
}

// characters reads a path that is kept as a list of code points.
func characters(read *target.Reader, list target.Addr) string {
	var text []rune
	for list != emptyList && read.Err() == nil {
		cell := list &^ pointerTags
		head := read.Word(cell)
		if list&tagMask != listTag || head&immediateMask != smallTag || len(text) == maxPathLength {
			read.Failf("the list at %v is no file name", cell)
		}
		text, list = append(text, rune(head>>immediateBits)), read.Word(cell+word)
	}
	return string(text)
}
