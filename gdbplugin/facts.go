package main

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// facts is the shim's answer to a query.
type facts struct {
	// PID is set for a live process on this machine, which we ask directly.
	PID int
	// ForeignPID is the id of any other process: a core's, or a remote one.
	ForeignPID int
	// Mappings and Auxv hold the output of "info proc mappings" and "info auxv".
	Mappings, Auxv rawText
	// For a core, Segments and Sections hold that of "info files" and "maint info sections CODE".
	Segments, Sections  rawText
	Sysroot, Executable rawText
	// Files holds the output of "info files", where gdb has no mappings.
	Files rawText
	// Objfiles holds the real paths of the files that gdb has found.
	Objfiles []rawText
}

const hexColumn = `(0x[0-9a-f]+)`

// These are compiled on demand, to keep loading quick.
const (
	// start, end, size, offset, permissions (not for a core), name
	mappingLine = `^ *` + hexColumn + ` +` + hexColumn + ` +\S+ +` + hexColumn + `(?: +([-r][-w][-x][ps]))? *(.*)$`
	// start and end of one of a core's segments
	segmentLine = `(?m)` + hexColumn + ` - ` + hexColumn + ` is load\d\w*$`
	// start of one that holds code
	codeLine = hexColumn + `->\S+ at \S+ load\d`
)

func (f *facts) mappings() []target.Mapping {
	var mappings []target.Mapping
	pattern := regexp.MustCompile(mappingLine)
	for line := range strings.SplitSeq(strings.TrimSpace(string(f.Mappings)), "\n") {
		if m := pattern.FindStringSubmatch(line); m != nil {
			mappings = append(mappings, target.ParseMapping(m[1], m[2], m[3], m[4], m[5]))
		} else if n := len(mappings); n > 0 && mappings[n-1].Path != "" && len(mappings[n-1].Path) < unix.PathMax {
			mappings[n-1].Path += "\n" + strings.TrimRight(line, " ") // a name that holds a newline
		}
	}
	isCode := map[target.Addr]bool{}
	for _, m := range regexp.MustCompile(codeLine).FindAllStringSubmatch(string(f.Sections), -1) {
		isCode[parseAddr(m[1])] = true
	}
	var segments []target.Mapping
	for _, m := range regexp.MustCompile(segmentLine).FindAllStringSubmatch(string(f.Segments), -1) {
		segment := target.ParseMapping(m[1], m[2], "0", "", "")
		segment.Executable = isCode[segment.Start]
		segments = append(segments, segment)
	}
	if segments == nil {
		return mappings
	}
	markRemappedCode(mappings, segments)
	return target.CoreMappings(mappings, segments, f.auxv("AT_SYSINFO_EHDR"))
}

// auxv returns an entry of the auxiliary vector, or zero.
func (f *facts) auxv(name string) target.Addr {
	if m := regexp.MustCompile(name + ` .* ` + hexColumn).FindStringSubmatch(string(f.Auxv)); m != nil {
		return parseAddr(m[1])
	}
	return 0
}

func parseAddr(text string) target.Addr {
	value, _ := strconv.ParseUint(text, 0, 64)
	return target.Addr(value)
}
