package core

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// maxLinks is the most symbolic links that Linux follows in one path.
const maxLinks = 40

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

// A standIn is the result of looking for a file of the process on this machine.
type standIn struct {
	file *source
	err  error
}

// findFile opens the file of a mapping, provided that it is the one that was loaded.
func (p *Process) findFile(first *target.Mapping, isSame func(*source) bool) standIn {
	return openFirst(first.Path, p.Files(first.Path, first), func(_ string, file *source) bool { return isSame(file) })
}

// openFirst opens the first of paths that is the file which the process calls name.
func openFirst(name string, paths []string, isSame func(path string, file *source) bool) standIn {
	problem := fmt.Errorf("%s is not on this machine", name)
	for _, path := range paths {
		switch file, err := openSource(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			problem = err
		case isSame(path, file):
			return standIn{file: file}
		default:
			file.close()
			problem = otherBuild(path)
		}
	}
	return standIn{err: problem}
}

func otherBuild(path string) error {
	return fmt.Errorf("%s is not the build that was loaded, so it is not used", path)
}
