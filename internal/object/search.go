package object

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object/debuginfod"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	defaultDebugDir = "/usr/lib/debug"
	minBuildID      = 2
	maxBuildID      = 64
)

// DebugOptions say where to look for separate debug files.
type DebugOptions struct {
	// Sysroot holds a copy of the target's files, and is searched before this machine's own.
	Sysroot string
	// Dirs are the roots of trees of debug files. Nil means /usr/lib/debug.
	Dirs []string
	// Servers are the words of DEBUGINFOD_URLS. Without any, nothing is downloaded.
	Servers []string
	// Finder, if set, has debug files that are in none of the usual places.
	Finder *Finder `json:"-"`
	// Progress, if set, follows downloads. Modules may call it in parallel.
	Progress target.Progress
}

func (o *DebugOptions) dirs() []string {
	if o.Dirs == nil {
		return []string{defaultDebugDir}
	}
	return o.Dirs
}

// buildID prefers the section, as a debug file's program headers may be stale or missing.
func (f *File) buildID() []byte {
	sections := f.allSections()
	for i := range sections {
		if s := &sections[i]; s.is(elf.SHT_NOTE) {
			notes := f.stored(&s.Section64)
			if id := elfmatch.BuildID(notes[:min(len(notes), target.PageSize)], s.Addralign); id != nil {
				return id
			}
		}
	}
	return f.header.BuildID
}

func isBuildID(id []byte) bool { return minBuildID <= len(id) && len(id) <= maxBuildID }

// places lists where this machine may keep a file that the target calls path.
func (f *File) places(path string) []string {
	var places []string
	if f.Debug.Sysroot != "" {
		places = append(places, filepath.Join(f.Debug.Sysroot, path))
	}
	if f.module != nil {
		for _, root := range f.module.roots {
			places = append(places, root+path)
		}
	}
	if !slices.Contains(places, path) {
		places = append(places, path)
	}
	return places
}

// openFirst opens the first of the target's paths that belongs, or returns nil.
func (f *File) openFirst(paths []string, belongs func(*File) bool) *File {
	earlier := f.debug.err
	for _, path := range paths {
		for _, place := range f.places(path) {
			file, err := openIf(place, belongs)
			if err == nil && file.isStripped() {
				file.Close()
			} else if err == nil {
				f.debug.err = earlier
				return file
			} else if !isAbsent(err) {
				f.debug.err = err
			}
		}
	}
	return nil
}

// isAbsent reports whether there is no file. A sandbox may have a dead process's folder in /proc for its root.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) || errors.Is(err, syscall.ENOTDIR)
}

// isStripped tells a module from a debug file of the same name and build.
func (f *File) isStripped() bool { return f.findSection(".gnu_debuglink") != nil && !f.hasDWARF() }

func openIf(path string, belongs func(*File) bool) (*File, error) {
	file, err := Open(path)
	if err == nil && !belongs(file) {
		file.Close()
		return nil, fmt.Errorf("%s is of another build, so it is not used", path)
	}
	return file, err
}

func hasBuildID(id []byte) func(*File) bool {
	return func(f *File) bool { return bytes.Equal(f.buildID(), id) }
}

// buildIDPaths lists where the trees of debug files would have a build.
func (f *File) buildIDPaths(id []byte) (paths []string) {
	if isBuildID(id) {
		for _, dir := range f.Debug.dirs() {
			paths = append(paths, fmt.Sprintf("%s/.build-id/%x/%x.debug", dir, id[:1], id[1:]))
		}
	}
	return paths
}

func (f *File) findByBuildID(id []byte) *File {
	if file := f.openFirst(f.buildIDPaths(id), hasBuildID(id)); file != nil {
		return file
	}
	return f.findInFolders(id, func(file indexed) bool { return file.hasDWARF })
}

// findInFolders opens a file of a build that the Finder has.
func (f *File) findInFolders(id []byte, isGood func(indexed) bool) *File {
	for _, path := range f.Debug.Finder.local(id, isGood) {
		if file, err := openIf(path, hasBuildID(id)); err == nil {
			return file
		}
	}
	return nil
}

// findByDebugLink follows .gnu_debuglink: a file's name, padding, and its CRC-32.
func (f *File) findByDebugLink() *File {
	link := f.sectionData(".gnu_debuglink")
	name := string(stringAt(link, 0))
	if name == "" || len(link) <= len(name)+crc32.Size {
		return nil
	}
	name = filepath.Base(name)
	homes := []string{realDir(f.Path)}
	if f.module != nil {
		homes = slices.Compact(append(homes, filepath.Dir(f.module.Path)))
	}
	var paths []string
	for _, home := range homes {
		paths = append(paths, filepath.Join(home, name), filepath.Join(home, ".debug", name))
		for _, dir := range f.Debug.dirs() {
			paths = append(paths, filepath.Join(dir, home, name))
		}
	}
	return f.openFirst(paths, func(candidate *File) bool {
		if id, theirs := f.buildID(), candidate.buildID(); id != nil && theirs != nil {
			return bytes.Equal(id, theirs) // this spares reading the whole file
		}
		return crc32.ChecksumIEEE(candidate.data) == binary.LittleEndian.Uint32(link[len(link)-crc32.Size:])
	})
}

// findSupplement follows the .debug_sup of source, or else its .gnu_debugaltlink: a path, and a build id.
func (f *File) findSupplement(source *File) *File {
	name, id, isSupplement := source.supplementLink()
	belongs := func(candidate *File) bool {
		_, theirs, isSupplement := candidate.supplementLink()
		return isSupplement && bytes.Equal(theirs, id)
	}
	isAltLink := name == nil || isSupplement
	if isAltLink {
		if name, id, _ = bytes.Cut(source.sectionData(".gnu_debugaltlink"), []byte{0}); !isBuildID(id) {
			return nil
		}
		belongs = hasBuildID(id)
	}
	paths := []string{string(name)}
	if !filepath.IsAbs(paths[0]) {
		paths = []string{filepath.Join(realDir(source.Path), paths[0]), filepath.Join(filepath.Dir(source.Path), paths[0])}
	}
	file := f.openFirst(append(paths, f.buildIDPaths(id)...), belongs)
	if file == nil && isAltLink {
		if file = f.findInFolders(id, func(file indexed) bool { return file.hasDWARF }); file == nil {
			file = f.download(id)
		}
	}
	if file == nil {
		f.debug.err = cmp.Or(f.debug.err, fmt.Errorf("%s needs %q, which is not on this machine", source.Path, name))
	}
	return file
}

// supplementLink reads .debug_sup (DWARF 5, section 7.3.6). A supplement and the
// files that refer to it have the same checksum. The name is nil if there is no link.
func (f *File) supplementLink() (name, checksum []byte, isSupplement bool) {
	c := decode.At(f.sectionData(".debug_sup"), 0)
	version, isSupplement, name, checksum := c.Uint(2), c.U8() != 0, c.CString(limits.Name), c.Block()
	if c.Failed() || version != 5 {
		return nil, nil, false
	}
	return name, checksum, isSupplement
}

// realDir returns the absolute directory of the file that path leads to.
func realDir(path string) string {
	if real, err := target.RealPath(path); err == nil {
		path = real
	}
	dir, _ := filepath.Abs(filepath.Dir(path))
	return dir
}

// download returns a build's debug file from the servers or their cache, or nil.
func (f *File) download(id []byte) *File {
	if len(f.Debug.Servers) == 0 || !isBuildID(id) {
		return nil
	}
	client, name := &f.debug.downloads, f.Path
	if f.module != nil {
		client, name = f.module.space.client(), f.module.Path
	}
	path, err := client.Fetch(debuginfod.Request{
		BuildID: id, Servers: f.Debug.Servers,
		Progress: f.Debug.Progress, Job: "downloading debug information for " + filepath.Base(name),
		Verify: func(path string) error {
			file, err := openIf(path, hasBuildID(id))
			if err == nil {
				file.Close()
			}
			return err
		},
	})
	var file *File
	if err == nil {
		file, err = Open(path)
	}
	if err != nil && !errors.Is(err, debuginfod.ErrNotFound) {
		f.debug.err = fmt.Errorf("cannot download debug information for %s: %w", name, err)
	}
	return file
}

// SkippedServer says why a debuginfod server was not asked for a debug file that names needed.
func (s *Space) SkippedServer() error { return s.client().Skipped() }

// client is the Finder's if there is one, so that a server which is down is waited for once.
func (s *Space) client() *debuginfod.Client {
	if s.Debug.Finder != nil {
		return &s.Debug.Finder.downloads
	}
	return &s.downloads
}
