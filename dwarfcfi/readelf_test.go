package dwarfcfi

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/skip"
)

const arm64Compiler = "aarch64-linux-gnu-gcc"

func TestSystemLibrariesMatchReadelf(t *testing.T) {
	for _, test := range [][2]string{{"gcc", "libc.so.6"}, {"gcc", "libstdc++.so.6"}, {arm64Compiler, "libc.so.6"}} {
		t.Run(test[0]+" "+test[1], func(t *testing.T) {
			t.Parallel()
			path := strings.TrimSpace(run(t, test[0], "-print-file-name="+test[1]))
			if !filepath.IsAbs(path) {
				skip.Missing(t, test[1])
			}
			matchReadelf(t, path, EHFrame)
		})
	}
}

func TestDebugFrameMatchesReadelf(t *testing.T) {
	for _, flags := range []string{
		"-Wa,--gdwarf-cie-version=1", "-Wa,--gdwarf-cie-version=3", "-Wa,--gdwarf-cie-version=4",
		"-gdwarf64 -fno-dwarf2-cfi-asm",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			matchReadelf(t, compile(t, "gcc", "-g -fno-asynchronous-unwind-tables -fno-unwind-tables "+flags), DebugFrame)
		})
	}
}

// readelf's rows leave signing out, so that is checked against the code.
func TestSignedReturnsMatchCode(t *testing.T) {
	const paciasp, pacibsp, autiasp, autibsp = 0xd503233f, 0xd503237f, 0xd50323bf, 0xd50323ff
	signs := map[uint32]bool{paciasp: true, pacibsp: true, autiasp: false, autibsp: false}
	for _, protection := range []string{"standard", "pac-ret+b-key"} {
		t.Run(protection, func(t *testing.T) {
			t.Parallel()
			path := compile(t, arm64Compiler, "-mbranch-protection="+protection)
			section := matchReadelf(t, path, EHFrame)
			code, addr := sectionBytes(t, openELF(t, path), ".text")
			seen := map[bool]bool{}
			for word := range slices.Chunk(code, 4) {
				if signed, ok := signs[binary.LittleEndian.Uint32(word)]; ok {
					seen[signed] = true
					for pc, want := range map[uint64]bool{addr: !signed, addr + 4: signed} {
						if row, err := rowAt(section, pc); err != nil || row.ReturnSigned != want {
							t.Errorf("at %#x: signed = %v, %v; want %v", pc, row.ReturnSigned, err, want)
						}
					}
				}
				addr += 4
			}
			equal(t, seen, map[bool]bool{true: true, false: true})
		})
	}
}

// matchReadelf compares every row of a file with readelf's, then looks every
// entry up, with the search table and without.
func matchReadelf(t *testing.T, path string, format Format) Section {
	file := openELF(t, path)
	s := Section{Format: format, Machine: file.Machine}
	name := ".debug_frame"
	if format == EHFrame {
		name = ".eh_frame"
		s.Index, s.IndexAddr = sectionBytes(t, file, ".eh_frame_hdr")
	}
	s.Data, s.Addr = sectionBytes(t, file, name)
	bare := s
	bare.Index = nil
	tables := []*Table{NewTable(s), NewTable(bare)}
	if format == EHFrame {
		addr, err := FrameSectionAddr(s.Index, s.IndexAddr)
		succeeds(t, err)
		equal(t, addr, s.Addr)
		_, indexed := tables[0].linkerIndex()
		equal(t, indexed, true)
	}

	want, entries, rows := readelfEntries(t, path, name, file.Machine), collect(t, tables[0].Entries()), 0
	if len(entries) != len(want) || len(want) == 0 {
		t.Fatalf("%d entries; readelf has %d", len(entries), len(want))
	}
	for i, entry := range entries {
		got := textEntry{Start: entry.Start, End: entry.End, Signal: entry.Signal}
		for _, row := range collect(t, entry.Rows()) {
			got.Rows = append(got.Rows, rowText(row))
		}
		if got.Start != want[i].Start || got.End != want[i].End || got.Signal != want[i].Signal || !slices.Equal(got.Rows, want[i].Rows) {
			t.Fatalf("got     %+v\nreadelf %+v", got, want[i])
		}
		rows += len(got.Rows)
		checkRows(t, entry)
		for _, table := range tables {
			if entry.Start < entry.End {
				finds(t, table, entry.Start, entry.Start)
				finds(t, table, entry.End-1, entry.Start)
			}
		}
	}
	t.Logf("%d entries, %d rows", len(entries), rows)
	return s
}

type textEntry struct {
	Start, End uint64
	Signal     bool
	Rows       []textRow
}

type textRow struct {
	Start uint64
	Rules string
}

// rowText spells rules as readelf does. Undefined ones are left out, since
// readelf prints "u" for those and for registers without a rule alike.
func rowText(row Row) textRow {
	text := "exp"
	if row.CFA.Kind == InRegister {
		text = fmt.Sprintf("%d%+d", row.CFA.Reg, row.CFA.Offset)
	}
	for _, r := range row.Registers {
		var cell string
		switch r.Rule.Kind {
		case Undefined:
			continue
		case SameValue:
			cell = "s"
		case AtOffset:
			cell = fmt.Sprintf("c%+d", r.Rule.Offset)
		case ValueOffset:
			cell = fmt.Sprintf("v%+d", r.Rule.Offset)
		case InRegister:
			cell = fmt.Sprintf("r%d", r.Rule.Reg)
		case AtExpression:
			cell = "exp"
		case ValueExpression:
			cell = "vexp"
		}
		text += fmt.Sprintf(" %d=%s", r.Reg, cell)
	}
	return textRow{row.Start, text}
}

// registerNumbers maps readelf's names to the numbers of the machine's ABI.
func registerNumbers(machine elf.Machine) map[string]string {
	numbers := map[string]string{}
	series := func(prefix string, from, to, first int) {
		for i := from; i <= to; i++ {
			numbers[prefix+strconv.Itoa(i)] = strconv.Itoa(first + i - from)
		}
	}
	if machine == elf.EM_AARCH64 {
		series("x", 0, 30, 0)
		series("v", 0, 31, 64)
		numbers["sp"] = "31"
		return numbers
	}
	for i, name := range strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp") {
		numbers[name] = strconv.Itoa(i)
	}
	series("r", 8, 15, 8)
	series("xmm", 0, 15, 17)
	return numbers
}

var registerAlias = regexp.MustCompile(` \(\w+\)`) // as in "r1 (rdx)"

func readelfEntries(t *testing.T, path, section string, machine elf.Machine) []textEntry {
	_, dump, _ := strings.Cut(run(t, "readelf", "-wFN", path), "Contents of the "+section+" section")
	dump, _, _ = strings.Cut(dump, "Contents of the ")
	hex := func(text string) uint64 {
		n, err := strconv.ParseUint(text, 16, 64)
		succeeds(t, err)
		return n
	}
	type commonEntry struct {
		returnColumn, rules string
		signal              bool
	}
	numbers, cies := registerNumbers(machine), map[string]commonEntry{}
	var entries []textEntry
	for block := range strings.SplitSeq(registerAlias.ReplaceAllString(dump, ""), "\n\n") {
		lines := strings.Split(strings.TrimSpace(block), "\n")
		head := strings.Fields(lines[0]) // offset, length, id, kind, details
		if len(head) < 6 {
			continue
		}
		common := cies[strings.TrimPrefix(head[4], "cie=")]
		if head[3] == "CIE" {
			common = commonEntry{returnColumn: strings.TrimPrefix(head[7], "ra="), signal: strings.Contains(head[4], "S")}
		}
		numbers["ra"] = common.returnColumn
		var rows []textRow
		for _, line := range lines[min(2, len(lines)):] {
			columns, cells := strings.Fields(lines[1]), strings.Fields(line)
			text := cells[1]
			if sign := strings.IndexAny(text, "+-"); sign >= 0 {
				text = numbers[text[:sign]] + text[sign:]
			}
			for i := 2; i < len(cells); i++ {
				if cells[i] != "u" {
					text += " " + numbers[columns[i]] + "=" + cells[i]
				}
			}
			rows = append(rows, textRow{hex(cells[0]), text})
		}
		if head[3] == "CIE" {
			if len(rows) > 0 {
				common.rules = rows[0].Rules
			}
			cies[head[0]] = common
			continue
		}
		start, end, _ := strings.Cut(strings.TrimPrefix(head[5], "pc="), "..")
		entry := textEntry{Start: hex(start), End: hex(end), Signal: common.signal}
		if len(rows) == 0 { // readelf does not repeat the CIE's row
			rows = []textRow{{entry.Start, common.rules}}
		}
		for i, row := range rows { // but it does print rows that cover no code
			if row.Start < entry.End && (i+1 == len(rows) || row.Start < rows[i+1].Start) {
				entry.Rows = append(entry.Rows, row)
			}
		}
		entries = append(entries, entry)
	}
	return entries
}

func run(t *testing.T, tool string, args ...string) string {
	t.Helper()
	skip.Without(t, tool)
	var stderr bytes.Buffer
	cmd := exec.Command(tool, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "LC_ALL=C"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func compile(t *testing.T, compiler, flags string) string {
	path := filepath.Join(t.TempDir(), "frames.so")
	run(t, compiler, append(strings.Fields(flags), "-O2", "-fPIC", "-shared", "-nostdlib", "-o", path, "testdata/frames.c")...)
	return path
}

func openELF(t *testing.T, path string) *elf.File {
	file, err := elf.Open(path)
	succeeds(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

func sectionBytes(t *testing.T, file *elf.File, name string) (data []byte, addr uint64) {
	section := file.Section(name)
	if section == nil {
		t.Fatalf("no %s section", name)
	}
	data, err := section.Data()
	succeeds(t, err)
	return data, section.Addr
}
