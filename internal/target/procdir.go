package target

import (
	"fmt"
	"os"
	"strings"
)

// ProcDir is a live process's folder under /proc.
type ProcDir string

// Mappings reads the process's "maps" file.
func (d ProcDir) Mappings() ([]Mapping, error) {
	text, err := os.ReadFile(string(d) + "/maps")
	if err != nil {
		return nil, err
	}
	var mappings []Mapping
	for line := range strings.Lines(string(text)) {
		// start-end permissions offset device inode path
		fields := strings.SplitN(line, " ", 6)
		if len(fields) < 6 {
			continue
		}
		start, end, _ := strings.Cut(fields[0], "-")
		mappings = append(mappings, ParseMapping(start, end, fields[2], fields[1], fields[5]))
	}
	return mappings, nil
}

// Files lists the ways to a file as the process sees it. They hold for a file
// that has been deleted, and for one in another mount namespace.
func (d ProcDir) Files(path string, mapping *Mapping) []string {
	files := []string{string(d) + "/root" + path, path}
	if mapping == nil {
		return files
	}
	if exe, _ := os.Readlink(string(d) + "/exe"); FilePath(exe) == path {
		// Unlike map_files, this needs no privilege.
		return append([]string{string(d) + "/exe"}, files...)
	}
	return append([]string{fmt.Sprintf("%s/map_files/%x-%x", d, uint64(mapping.Start), uint64(mapping.End))}, files...)
}
