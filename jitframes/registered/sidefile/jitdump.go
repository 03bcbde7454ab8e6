package sidefile

import (
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

var jitdumpFormat = &format{name: "jitdump", flag: "--jitdump", maxSize: limits.Jitdump, newTable: func() table {
	return &jitdump{pending: map[target.Addr]lineTable{}, loaded: map[uint64]*function{}}
}}

const (
	jitdumpMagic = "DTiJ" // "JiTD" as a little-endian number
	// codeSample is how much of a function's code is kept, to compare with memory.
	codeSample = 64
	// functionCost is about how many bytes a function or its lines take, beside their text.
	functionCost = 192
	// visitsPerEntry bounds the search for what has moved, which a crowd at one address makes long.
	visitsPerEntry = 1024
)

// The kinds of record that bear on names.
const (
	kindLoad  = 0
	kindMove  = 1
	kindLines = 2
)

// Offsets in the file's header and in its records, from perf's jitdump-specification.txt.
const (
	headerLength  = 8
	headerMachine = 12
	headerPID     = 20
	headerSize    = 40

	recordKind   = 0
	recordLength = 4
	recordSize   = 16

	loadVMA     = 24 // LLVM's event listener leaves it zero
	loadAddress = 32
	loadLength  = 40
	loadIndex   = 48
	loadName    = 56 // then the code

	moveFrom  = 32
	moveTo    = 40
	moveIndex = 56
	moveSize  = 64

	linesAddress = 16
	linesCount   = 24
	linesEntries = 32
)

var errNotJitdump = errors.New("it does not start as a little-endian jitdump does")

// A jitdump holds the functions that the records so far have loaded.
type jitdump struct {
	started bool
	pid     int
	machine elf.Machine
	ranges  index[*function] // nil where a function has moved away
	loaded  map[uint64]*function
	// pending holds line records by address, until their function is loaded.
	pending  map[target.Addr]lineTable
	evidence shiftEvidence

	loads, badRecords int
}

type function struct {
	name string
	// loadedAt is the address to which the lines refer, even after a move.
	loadedAt, size target.Addr
	code           []byte
	lines          lineTable
}

func u32(data []byte, offset int) int { return int(binary.LittleEndian.Uint32(data[offset:])) }

func u64(data []byte, offset int) uint64 { return binary.LittleEndian.Uint64(data[offset:]) }

func address(data []byte, offset int) target.Addr { return target.Addr(u64(data, offset)) }

func (d *jitdump) read(r io.Reader) (done int64, err error) {
	records := bufio.NewScanner(r)
	records.Buffer(make([]byte, checkSize), limits.JitdumpRecord)
	records.Split(d.split)
	for records.Scan() {
		record := records.Bytes()
		if !d.started {
			d.started, d.pid, d.machine = true, u32(record, headerPID), elf.Machine(u32(record, headerMachine))
		} else if err := d.addRecord(record); err != nil {
			return done, err
		}
		done += int64(len(record))
	}
	return done, records.Err()
}

// split is a bufio.SplitFunc for the header and then each whole record.
func (d *jitdump) split(data []byte, _ bool) (int, []byte, error) {
	least, lengthAt := recordSize, recordLength
	if !d.started {
		if !strings.HasPrefix(jitdumpMagic, string(data[:min(len(data), len(jitdumpMagic))])) {
			return 0, nil, errNotJitdump
		}
		least, lengthAt = headerSize, headerLength
	}
	if len(data) < least {
		return 0, nil, nil
	}
	switch length := u32(data, lengthAt); {
	case length == 0 && d.started: // room that the writer has set aside and not yet filled
		return 0, nil, bufio.ErrFinalToken
	case length < least || length > limits.JitdumpRecord:
		return 0, nil, fmt.Errorf("a record claims %d bytes, outside the limits of %d and %d", length, least, limits.JitdumpRecord)
	case length <= len(data):
		return length, data[:length], nil
	}
	return 0, nil, nil
}

func (d *jitdump) addRecord(record []byte) error {
	switch kind := u32(record, recordKind); {
	case kind == kindLoad && len(record) > loadName:
		return d.load(record)
	case kind == kindMove && len(record) >= moveSize:
		return d.move(record)
	case kind == kindLines && len(record) >= linesEntries:
		d.pending[address(record, linesAddress)] = lineTable{u64(record, linesCount), bytes.Clone(record[linesEntries:])}
		d.ranges.budget.Spend(functionCost + len(record))
	case kind <= kindLines:
		d.badRecords++
	}
	return d.ranges.budget.Err()
}

func (d *jitdump) load(record []byte) error {
	name, code, ended := bytes.Cut(record[loadName:], []byte{0})
	if !ended {
		d.badRecords++
		return nil
	}
	f := &function{name: string(name), loadedAt: address(record, loadAddress), size: address(record, loadLength)}
	f.code = bytes.Clone(code[:min(uint64(len(code)), uint64(f.size), codeSample)])
	f.lines = d.pending[f.loadedAt]
	delete(d.pending, f.loadedAt)
	d.evidence.add(f, address(record, loadVMA) == 0)
	d.loaded[u64(record, loadIndex)] = f
	d.loads++
	return d.ranges.add(f.loadedAt, f.size, f, functionCost+len(f.name)+len(f.code))
}

func (d *jitdump) move(record []byte) error {
	f, from := d.loaded[u64(record, moveIndex)], address(record, moveFrom)
	if f == nil {
		d.badRecords++
		return nil
	}
	if d.ranges.visits > visitsPerEntry*(int(d.ranges.count)+visitsPerEntry) {
		return errors.New("it moves code among too many entries at one address")
	}
	// Other code may have been recorded at the old place already.
	if old := d.ranges.find(from); old != nil && old.value == f {
		if err := d.ranges.add(old.start, old.size, nil, 0); err != nil {
			return err
		}
	}
	return d.ranges.add(address(record, moveTo), f.size, f, 0)
}

func (d *jitdump) lookup(pc target.Addr) (match, bool) {
	found := d.ranges.find(pc)
	if found == nil || found.value == nil {
		return match{}, false
	}
	f, call := found.value, unwind.Generated
	call.Function = f.name
	var certain bool
	if call.File, call.Line, certain = d.evidence.find(f.lines, f.loadedAt+(pc-found.start)); !certain {
		call.Doubt(unwind.Line, nil)
	}
	return match{call, found.start, found.start + found.size, f.code}, f.name != ""
}

func (d *jitdump) count() int { return d.loads }

func (d *jitdump) writer() int { return d.pid }

func (d *jitdump) arch() *target.Arch { return target.ArchOf(d.machine) }

func (d *jitdump) flaw() string {
	if d.badRecords == 0 {
		return ""
	}
	return fmt.Sprintf("damaged records were skipped: %d", d.badRecords)
}
