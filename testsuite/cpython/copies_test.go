package cpython

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// The commands that make altered copies of an interpreter:
//
//	stripcopy FROM TO
//		Copy it without its symbols and DWARF, or any link to a debug file.
//	reversion FROM TO
//		Copy it, and have the copy say that it is 3.99.
func init() {
	harness.Commands["stripcopy"] = func(s *harness.Script, args []string) {
		s.Usage(len(args) == 2, "stripcopy FROM TO")
		s.Check(stripCopy(s.MkAbs(args[0]), s.MkAbs(args[1])))
	}
	harness.Commands["reversion"] = func(s *harness.Script, args []string) {
		s.Usage(len(args) == 2, "reversion FROM TO")
		s.Check(patchCopy(s.MkAbs(args[0]), s.MkAbs(args[1]), changeVersion))
	}
}

const buildIDSection = ".note.gnu.build-id"

func stripCopy(from, to string) error {
	if out, err := exec.Command("strip", "--remove-section=.gnu_debuglink", "-o", to+".stripped", from).CombinedOutput(); err != nil {
		return fmt.Errorf("strip: %w: %s", err, out)
	}
	defer os.Remove(to + ".stripped")
	return patchCopy(to+".stripped", to, func(file *elf.File, data []byte) {
		// Debian's debug files are found by this id.
		if note := file.Section(buildIDSection); note != nil {
			data[note.Offset+note.Size-1]++
		}
	})
}

func patchCopy(from, to string, patch func(*elf.File, []byte)) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return err
	}
	patch(file, data)
	// A child that another test starts could inherit a file that is open for writing, which could then not be run.
	write := exec.Command("install", "/dev/stdin", to)
	write.Stdin = bytes.NewReader(data)
	return write.Run()
}

// changeVersion alters each place that gives the version: Py_Version from 3.11, the start of
// _PyRuntime from 3.13, and in 3.10 the suffix of extension modules.
func changeVersion(file *elf.File, data []byte) {
	const minor, minorByte, cookie = 99, 2, "xdebugpy"
	symbols, _ := file.DynamicSymbols()
	variable := func(name string) []byte {
		i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
		if i < 0 {
			return nil
		}
		section := file.Sections[symbols[i].Section]
		return data[section.Offset+symbols[i].Value-section.Addr:]
	}
	version := variable("Py_Version")
	if version == nil {
		copy(data, bytes.ReplaceAll(data, []byte(".cpython-310"), fmt.Append(nil, ".cpython-3", minor)))
		return
	}
	version[minorByte] = minor
	if rest, has := bytes.CutPrefix(variable("_PyRuntime"), []byte(cookie)); has {
		rest[minorByte] = minor
	}
}
