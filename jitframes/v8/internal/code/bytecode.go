package code

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/decode"
	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
)

var (
	errNoPosition      = errors.New("the code has no position here")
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
	readings []PositionTable
	err      error
}

// InterpreterPlace returns where in its script a BytecodeArray is. Ignition counts from the tagged array.
func (x *Index) InterpreterPlace(array addr, fromArray int) heap.Place {
	first, _ := x.layout.Bytecode.Bytes.Lookup() // if it is missing, reading the bytecode fails
	return x.bytecode(array).place(fromArray + heap.Tag - first)
}

// SuspendedPlace is InterpreterPlace for a SharedFunctionInfo.
func (x *Index) SuspendedPlace(shared addr, fromArray int) heap.Place {
	first, _ := x.layout.Bytecode.Bytes.Lookup()
	return x.BytecodePlace(shared, fromArray+heap.Tag-first)
}

// BytecodePlace returns where in its script a SharedFunctionInfo is at an offset in its bytecode, or at FunctionEntry.
func (x *Index) BytecodePlace(shared addr, offset int) heap.Place {
	l, r := x.layout, x.heap.Reader()
	data := r.Field(shared, l.Shared.Data)
	if x.heap.Is(data, l.Type.Code) { // Sparkplug's
		data = r.Field(data, l.Code.Data)
	}
	if x.heap.Is(data, l.Type.InterpreterData) {
		data = r.Field(data, l.Bytecode.InInterpreterData)
	}
	if r.Err() != nil {
		return heap.Place{Err: r.Err()}
	}
	return x.bytecode(data).place(offset)
}

// SparkplugPlace returns where in its script the instruction at pc is, in code that was made from a BytecodeArray.
func (x *Index) SparkplugPlace(c *Code, array, pc addr) heap.Place {
	b, r := x.bytecode(array), x.heap.Reader()
	offset, ok := sparkplugOffset(r.ByteArray(c.positions), b.starts, uint64(pc-c.Start))
	if !ok && b.err == nil {
		r.Failf("no bytecode stands for this code")
		return heap.Place{Err: r.Err()}
	}
	return b.place(offset)
}

// sparkplugOffset finds the bytecode that made the code at pcOffset. The table
// holds, as varints, the length of the prologue's code and then of each bytecode's.
func sparkplugOffset(table []byte, starts []int32, pcOffset uint64) (offset int, ok bool) {
	lengths := decode.At(table, 0)
	end := lengths.ULEB()
	offset = FunctionEntry
	for _, start := range starts {
		if end <= pcOffset {
			offset = int(start)
		}
		end += lengths.ULEB()
	}
	return offset, pcOffset < end && !lengths.Failed() && !lengths.More()
}

func (x *Index) bytecode(array addr) *bytecode {
	return x.bytecodes.Get(x.mem, array, func() *bytecode {
		b := &bytecode{}
		b.err = x.readBytecode(b, array)
		return b
	})
}

func (x *Index) readBytecode(b *bytecode, array addr) (err error) {
	l, r := x.layout, x.heap.Reader()
	b.length = r.Length(r.Expect(array, l.Type.Bytecode, "bytecode"))
	code, table := r.Bytes(r.At(array, l.Bytecode.Bytes), b.length), r.Field(array, l.Bytecode.Positions)
	if r.Err() != nil {
		return r.Err()
	}
	if x.heap.IsUnset(table) {
		return errNoPositionTable
	}
	if x.sizes == nil {
		x.sizes = x.builtins.bytecodeSizes()
	}
	if b.starts, err = x.sizes.split(code); err != nil {
		return err
	}
	switch fitting := b.readPositions(r.ByteArray(table), x.positionRules()); {
	case r.Err() != nil:
		return r.Err()
	case len(fitting) == 0:
		return errTableMisfits
	case len(fitting) == 1:
		l.PositionFlags.Fill(l.PositionFlags, fields.Probe.Gives(int(fitting[0])))
	}
	return nil
}

// readPositions keeps the readings of a table in which every entry is at an
// instruction, and returns their rules.
func (b *bytecode) readPositions(data []byte, rules []positionRule) (fitting []positionRule) {
	misfits := func(e positionEntry) bool {
		_, found := slices.BinarySearch(b.starts, int32(e.codeOffset))
		return e.codeOffset >= b.length || !found && e.codeOffset != FunctionEntry
	}
	for _, rule := range rules {
		if table, ok := rule.decode(data); ok && !slices.ContainsFunc(table, misfits) {
			b.readings, fitting = append(b.readings, table), append(fitting, rule)
		}
	}
	return fitting
}

// place returns the one on which all readings agree.
func (b *bytecode) place(offset int) heap.Place {
	if b.err != nil {
		return heap.Place{Err: b.err}
	}
	if offset < FunctionEntry || offset >= b.length {
		return heap.Place{Err: fmt.Errorf("offset %d is outside the bytecode", offset)}
	}
	position, _ := b.readings[0].At(offset)
	for _, reading := range b.readings[1:] {
		if other, _ := reading.At(offset); other != position {
			return heap.Place{Err: errTableAmbiguous}
		}
	}
	return position.place()
}

func (p Position) place() heap.Place {
	if p.ScriptOffset() < 0 {
		return heap.Place{Err: errNoPosition}
	}
	return heap.Place{Offset: p.ScriptOffset()}
}
