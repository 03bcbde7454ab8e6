package v8

import (
	"errors"
	"fmt"
	"slices"
)

var (
	errNoPositionTable = errors.New("V8 has not made the function's position table")
	errTableMisfits    = errors.New("the position table does not fit the bytecode")
	errTableAmbiguous  = errors.New("this version's position encoding is not known")
)

// A bytecode is a BytecodeArray, as far as lines need it.
type bytecode struct {
	// starts holds the offset of each instruction.
	starts []int32
	length int
	// readings holds the position table as each rule that fits decodes it.
	readings []positionTable
	err      error
}

// bytecodeAt returns the bytecode of the Ignition or Sparkplug frame at fp.
func (r *runtime) bytecodeAt(fp addr) *bytecode {
	return r.bytecode(r.heap().Word(fp.Add(r.layout.bytecodeArraySlot)))
}

// bytecodeOf returns the bytecode of a SharedFunctionInfo.
func (r *runtime) bytecodeOf(shared addr) *bytecode {
	h, l := r.heap(), &r.layout.names.shared
	data := h.field(shared, l.data)
	if r.typeOf(data) == l.codeType { // Sparkplug's
		data = h.field(data, l.codeData)
	}
	if r.typeOf(data) == l.interpreterType {
		data = h.field(data, interpreterBytecode)
	}
	return r.bytecode(data)
}

func (r *runtime) bytecode(array addr) *bytecode {
	return r.names.bytecodes.Get(r.mem, array, func() *bytecode {
		b := &bytecode{}
		b.err = r.heap().readBytecode(b, array)
		return b
	})
}

func (h heap) readBytecode(b *bytecode, array addr) (err error) {
	l := &h.layout.names
	if h.typeOf(array) != h.layout.bytecodeArrayType {
		return fmt.Errorf("%v is not bytecode", array)
	}
	b.length = h.length(array)
	code, table := h.Bytes(fieldAt(array, l.bytecode.bytes), b.length), h.field(array, l.bytecode.positions)
	if h.Err() != nil {
		return h.Err()
	}
	if isSmi(table) || h.typeOf(table) == l.value.oddballType {
		return errNoPositionTable
	}
	if b.starts, err = h.bytecodeSizes().split(code); err != nil {
		return err
	}
	fitting := b.readPositions(h.byteArray(table), h.positionRules())
	switch {
	case h.Err() != nil:
		return h.Err()
	case len(fitting) == 0:
		return errTableMisfits
	case len(fitting) == 1:
		h.names.provenRules = fitting
	}
	return nil
}

// readPositions keeps the readings of a table in which every entry is at an
// instruction, and returns their rules.
func (b *bytecode) readPositions(data []byte, rules []positionRule) (fitting []positionRule) {
	misfits := func(e positionEntry) bool {
		_, found := slices.BinarySearch(b.starts, int32(e.codeOffset))
		return e.codeOffset >= b.length || !found && e.codeOffset != functionEntry
	}
	for _, rule := range rules {
		if table, ok := rule.decode(data); ok && !slices.ContainsFunc(table, misfits) {
			b.readings, fitting = append(b.readings, table), append(fitting, rule)
		}
	}
	return fitting
}

// scriptOffset returns the place in the script on which all readings agree.
func (b *bytecode) scriptOffset(offset int) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	if offset < functionEntry || offset >= b.length {
		return 0, fmt.Errorf("offset %d is outside the bytecode", offset)
	}
	position, _ := b.readings[0].at(offset)
	for _, reading := range b.readings[1:] {
		if other, _ := reading.at(offset); other != position {
			return 0, errTableAmbiguous
		}
	}
	if position.scriptOffset() < 0 {
		return 0, errNoPosition
	}
	return position.scriptOffset(), nil
}
