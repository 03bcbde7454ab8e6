package core

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// maxLinks is the most symbolic links that Linux follows in one path.
const maxLinks = 40

// Files lists where this machine may keep a file of the process: the usual places,
// and if none of them has it, where Options.Find does.
func (p *Process) Files(path string, mapping *target.Mapping) []string {
	files := p.usualPlaces(path, mapping)
	if p.options.Find == nil || mapping == nil {
		return files
	}
	if file := p.fileAt(mapping.Start); file != nil && file.image.buildID != nil {
		if _, err := p.contents(file.image); err == nil && !slices.Contains(files, file.image.path) {
			files = append(files, file.image.path)
		}
	}
	return files
}

// usualPlaces lists the given executable, the sysroot, the path itself, and the core's own folder.
func (p *Process) usualPlaces(path string, mapping *target.Mapping) []string {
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
	// A sysroot says that this is another machine, whose files count only if they pass a check.
	if p.options.Sysroot == "" || mapping == nil || p.Holds(mapping.Start) {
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
	if im.localFile == (localFile{}) {
		im.localFile = p.findFile(&im.first, func(file *source) bool { return p.isBuild(im, file) })
	}
	return im.file, im.err
}

// A localFile is the result of looking for a file of the process on this machine.
type localFile struct {
	file *source
	path string // of file
	err  error
}

// findFile opens the file of a mapping, provided that it is the one that was loaded.
func (p *Process) findFile(first *target.Mapping, isSame func(*source) bool) localFile {
	try := func(paths ...string) localFile {
		return openFirst(first.Path, paths, func(_ string, file *source) bool { return isSame(file) })
	}
	usual := try(p.usualPlaces(first.Path, first)...)
	if mapped := p.fileAt(first.Start); usual.err != nil && p.options.Find != nil && mapped != nil {
		for path := range p.otherPlaces(mapped.image) {
			if found := try(path); found.err == nil {
				return found
			}
		}
	}
	return usual
}

// otherPlaces yields what Options.Find has for an image. A data file has no build id, but
// is usually copied together with the modules in its folder.
func (p *Process) otherPlaces(im *image) iter.Seq[string] {
	if im.header != nil || im.buildID != nil {
		return p.options.Find(im.buildID, im.first.Path)
	}
	folder, name := filepath.Split(im.first.Path)
	var paths []string
	for _, file := range p.files {
		if file.Offset != 0 || file.image.buildID == nil || filepath.Dir(file.Path) != filepath.Clean(folder) {
			continue
		}
		if _, err := p.contents(file.image); err == nil {
			paths = append(paths, filepath.Join(filepath.Dir(file.image.path), name))
		}
	}
	return slices.Values(slices.Compact(paths))
}

// ReadOmitted is ReadAt for memory that the core leaves to a file. It reports whether it has filled buffer.
func (p *Process) ReadOmitted(buffer []byte, addr target.Addr) bool {
	return p.fileAt(addr) != nil && !p.Holds(addr) && p.ReadAt(buffer, addr) == nil
}

// openFirst opens the first of paths that is the file which the process calls name.
func openFirst(name string, paths []string, isSame func(path string, file *source) bool) localFile {
	problem := fmt.Errorf("%s is not on this machine", name)
	for _, path := range paths {
		switch file, err := openSource(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			problem = err
		case isSame(path, file):
			return localFile{file: file, path: path}
		default:
			file.close()
			problem = otherBuild(path)
		}
	}
	return localFile{err: problem}
}

func otherBuild(path string) error {
	return fmt.Errorf("%s is not the build that was loaded, so it is not used", path)
}
