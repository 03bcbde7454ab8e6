package core

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

const (
	// maxLinks is the most symbolic links that Linux follows in one path.
	maxLinks = 40
	// maxNamed is the most files that one warning lists.
	maxNamed = 5
)

// Files lists where this machine may keep a file of the process: the given
// executable, the sysroot, the path itself, and the core's own folder.
func (p *Process) Files(path string, mapping *target.Mapping) []string {
	if mapping != nil && p.placed[mapping.Start] != nil {
		return []string{p.placed[mapping.Start].placedFrom}
	}
	var files []string
	if p.options.Exe != "" && p.program != nil && path == p.program.first.Path {
		files = append(files, p.options.Exe)
	}
	if root := p.options.Sysroot; root != "" {
		files = append(files, within(root, path)...)
		files = append(files, within(root, filepath.Base(path))...)
	}
	// A sysroot says that this is another machine, whose files only a check can vouch for.
	if p.options.Sysroot == "" || mapping == nil || p.holds(mapping.Start) {
		files = append(files, path)
	}
	files = append(files, filepath.Join(p.folder, filepath.Base(path)))
	return append(files, within(p.folder, path)...)
}

func (p *Process) holds(addr target.Addr) bool {
	_, err := p.dumped(addr)
	return err == nil
}

// within resolves path as a process confined to root would: neither an absolute
// link nor ".." leads out. It returns one path, or none if there is no such file.
func within(root, path string) []string {
	if len(path) >= maxPath {
		return nil
	}
	resolved := "/"
	for links := 0; path != ""; {
		var name string
		name, path, _ = strings.Cut(path, "/")
		next := filepath.Join(resolved, name)
		link, err := os.Readlink(filepath.Join(root, next))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || next == "/": // not a link, or root itself, which may be one
			resolved = next
			continue
		case links == maxLinks:
			return nil
		case filepath.IsAbs(link):
			resolved = "/"
		}
		links++
		path = link + "/" + path
	}
	return []string{filepath.Join(root, resolved)}
}

// contents returns the file of an image, if this machine has the same build.
func (p *Process) contents(im *image) (*source, error) {
	if im.header == nil {
		return p.dataContents(p.dataFiles[im.first.Path])
	}
	if im.standIn == (standIn{}) {
		im.standIn = p.findFile(&im.first, func(file *source) bool { return im.isBuild(describe(file)) })
	}
	return im.file, im.err
}

// findFile opens the file of a mapping, provided that it is the one that was loaded.
func (p *Process) findFile(first *target.Mapping, isSame func(*source) bool) standIn {
	problem := fmt.Errorf("%s is not on this machine", first.Path)
	for _, path := range p.Files(first.Path, first) {
		file, err := openSource(path)
		if err == nil && isSame(file) {
			return standIn{file: file}
		}
		if file.close(); err == nil {
			problem = fmt.Errorf("%s is not the build that was loaded, so it is not used", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			problem = err
		}
	}
	return standIn{err: problem}
}

// checkBuildIDs warns of files with code whose first page the core has lost.
func (p *Process) checkBuildIDs() {
	unchecked := map[string]bool{}
	for _, file := range p.files {
		segment := p.segmentAt(file.Start)
		isCode := file.image == p.program || segment != nil && hasFlag(segment, elf.PF_X)
		// A JIT may map its code from a memfd, which no machine has.
		if isCode && !p.holds(file.image.first.Start) && !strings.HasPrefix(file.Path, "/memfd:") {
			unchecked[filepath.Base(file.Path)] = true
		}
	}
	if names := slices.Sorted(maps.Keys(unchecked)); len(names) > maxNamed {
		p.warnf("the core lacks the build ids of %d files, so they are used unchecked", len(names))
	} else if len(names) > 0 {
		p.warnf("the core lacks the build ids of these files, so they are used unchecked: %s", strings.Join(names, ", "))
	}
}

// checkProgram warns if the executable is missing or replaced.
func (p *Process) checkProgram() {
	switch {
	case p.program == nil && p.unplaced > 0: // place has said why
	case p.program == nil:
		p.warnf("the core does not say which executable it is from")
	case p.program.header == nil: // nothing to check it against
	case p.options.Exe != "":
		p.checkGivenProgram()
	default:
		if _, err := p.contents(p.program); err != nil {
			p.warnf("%v", err)
		}
	}
}

// checkGivenProgram finds the image that Options.Exe is. That is not the one
// with the entry point if the program was started as "ld.so PROGRAM".
func (p *Process) checkGivenProgram() {
	var given *image
	if file, err := openSource(p.options.Exe); err == nil {
		given = describe(file)
		file.close()
	}
	for _, file := range p.files {
		if file.image.header != nil && file.image.isBuild(given) {
			p.program = file.image
			return
		}
	}
	p.warnf("%s is not the build that was loaded, so it is not used", p.options.Exe)
}
