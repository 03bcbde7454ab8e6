package dwarfcfi

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The tests spell opcodes as numbers from the specifications, so that a wrong
// constant in the package cannot agree with itself.

const (
	sectionAddr = 0x8000
	indexAddr   = 0x7000
	codeStart   = 0x1000
	codeEnd     = 0x101000
)

// plainCIE is version 1 without augmentation: code factor 1, data factor -8,
// return column 16, CFA r7+8, return address at cfa-8.
const plainCIE = "\x01\x00\x01\x78\x10" + "\x0c\x07\x08\x90\x01"

var returnRule = RegisterRule{16, Rule{Kind: AtOffset, Offset: -8}}

func le32(v uint64) string { return le64(v)[:4] }
func le64(v uint64) string { return string(binary.LittleEndian.AppendUint64(nil, v)) }
func uleb(v uint64) string { return string(binary.AppendUvarint(nil, v)) }

func sleb(v int64) string {
	if -64 <= v && v < 64 {
		return string([]byte{byte(v) & 0x7f})
	}
	return string([]byte{byte(v) | 0x80}) + sleb(v>>7)
}

// A builder writes a section record by record.
type builder struct {
	format  Format
	dwarf64 bool
	data    []byte
}

func (b *builder) record(id uint64, body string) uint64 {
	offset := uint64(len(b.data))
	if b.dwarf64 && b.format == DebugFrame {
		body = le64(id) + body
	} else {
		body = le32(id) + body
	}
	length := le32(uint64(len(body)))
	if b.dwarf64 {
		length = le32(0xffffffff) + le64(uint64(len(body)))
	}
	b.data = append(b.data, length+body...)
	return offset
}

func (b *builder) cie(body string) uint64 {
	if b.format == DebugFrame {
		return b.record(^uint64(0), body)
	}
	return b.record(0, body)
}

func (b *builder) fde(cieOffset uint64, body string) uint64 {
	if b.format == DebugFrame {
		return b.record(cieOffset, body)
	}
	idOffset := uint64(len(b.data)) + 4
	if b.dwarf64 {
		idOffset += 8
	}
	return b.record(idOffset-cieOffset, body)
}

// function adds an FDE with absolute addresses.
func (b *builder) function(cieOffset, start, end uint64, instructions string) location {
	return location{start, b.fde(cieOffset, le64(start)+le64(end-start)+instructions)}
}

// section has a search table if locations, sorted by start, are given.
func (b *builder) section(locations ...location) Section {
	s := Section{Format: b.format, Machine: elf.EM_X86_64, Data: slices.Clone(b.data), Addr: sectionAddr}
	if len(locations) > 0 {
		s.IndexAddr = indexAddr
		s.Index = []byte("\x01\x1b\x03\x3b" + le32(sectionAddr-(indexAddr+4)) + le32(uint64(len(locations))))
		for _, l := range locations {
			s.Index = append(s.Index, le32(l.start-indexAddr)+le32(sectionAddr+l.offset-indexAddr)...)
		}
	}
	return s
}

// oneFunction is a section whose only entry covers codeStart to codeEnd.
func oneFunction(cieBody, instructions string) Section {
	var b builder
	b.function(b.cie(cieBody), codeStart, codeEnd, instructions)
	return b.section()
}

func rowAt(s Section, pc uint64) (Row, error) {
	entry, err := NewTable(s).Find(pc)
	if err != nil {
		return Row{}, err
	}
	return entry.Row(pc)
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func collect[T any](t failer, seq iter.Seq2[T, error]) []T {
	t.Helper()
	var all []T
	for item, err := range seq {
		succeeds(t, err)
		all = append(all, item)
	}
	return all
}

func succeeds(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func failsWith(t failer, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one that says %q", err, text)
	}
}

func equal[T any](t failer, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

var (
	errNoRegister = errors.New("no such register")
	errNoMemory   = errors.New("no such memory")
)

// In a fakeMachine, register n holds n*0x100 for n up to 99, and each byte of
// the first 64 KiB holds the low byte of its address.
type fakeMachine struct{}

func (fakeMachine) Register(reg uint16) (uint64, error) {
	if reg > 99 {
		return 0, errNoRegister
	}
	return uint64(reg) * 0x100, nil
}

func (fakeMachine) Read(addr uint64, size int) (value uint64, err error) {
	if addr > 0xffff {
		return 0, errNoMemory
	}
	for i := range uint64(size) {
		value |= (addr + i) & 0xff << (8 * i)
	}
	return value, nil
}
