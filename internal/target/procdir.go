package target

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ProcDir is a live process's folder under /proc.
type ProcDir string

// Mappings reads the process's "maps" file.
func (d ProcDir) Mappings() ([]Mapping, error) {
	text, err := d.read("maps")
	if err != nil {
		return nil, err
	}
	return ParseMappings(text), nil
}

// ParseMappings reads the text of a "maps" file.
func ParseMappings(text []byte) (mappings []Mapping) {
	for line := range strings.Lines(string(text)) {
		// start-end permissions offset device inode path
		fields := strings.SplitN(line, " ", 6)
		if len(fields) < 6 {
			continue
		}
		start, end, _ := strings.Cut(fields[0], "-")
		mappings = append(mappings, ParseMapping(start, end, fields[2], fields[1], fields[5]))
	}
	return mappings
}

// Auxv returns an entry of the process's auxiliary vector, or zero.
func (d ProcDir) Auxv(key uint64) Addr {
	pairs, _ := d.read("auxv")
	for pair := range slices.Chunk(pairs, 2*WordSize) {
		if len(pair) == 2*WordSize && binary.LittleEndian.Uint64(pair) == key {
			return Addr(binary.LittleEndian.Uint64(pair[WordSize:]))
		}
	}
	return 0
}

// OpenFlags lists the flags of each descriptor through which the process can write to a file.
func (d ProcDir) OpenFlags(file os.FileInfo) (all []int) {
	folder, err := d.open("fd")
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(0)
	for _, entry := range entries {
		// Only the link is read of other files, since to look at one may wait for a server.
		link := "fd/" + entry.Name()
		if path, _ := d.link(link); filepath.Base(path) != file.Name() {
			continue
		}
		info, err := Stat(string(d) + "/" + link)
		fields := d.fields("fdinfo/"+entry.Name(), "flags:")
		if err != nil || !os.SameFile(info, file) || len(fields) == 0 {
			continue
		}
		if flags, _ := strconv.ParseInt(fields[0], 8, 0); flags&unix.O_ACCMODE != unix.O_RDONLY {
			all = append(all, int(flags))
		}
	}
	return all
}

// fields returns what follows key on the line of a file that starts with it.
func (d ProcDir) fields(file, key string) []string {
	text, _ := d.read(file)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] == key {
			return fields[1:]
		}
	}
	return nil
}

// Files lists the ways to a file as the process sees it. They hold for a file
// that has been deleted, and for one in another mount namespace.
func (d ProcDir) Files(path string, mapping *Mapping) []string {
	files := []string{string(d) + "/root" + path, path}
	if mapping == nil {
		return files
	}
	if exe, _ := d.link("exe"); FilePath(exe) == path {
		// Unlike map_files, this needs no privilege.
		return append([]string{string(d) + "/exe"}, files...)
	}
	return append([]string{fmt.Sprintf("%s/map_files/%x-%x", d, uint64(mapping.Start), uint64(mapping.End))}, files...)
}

// IsMappedFile reports whether a path from Files is the kernel's link to a mapping's own file.
func IsMappedFile(path string) bool {
	matched, _ := filepath.Match("/proc/*/map_files/*", path)
	return matched
}
