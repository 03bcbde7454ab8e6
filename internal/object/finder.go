package object

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/jitbt/jitbt/internal/elfmatch"
	"github.com/jitbt/jitbt/internal/object/debuginfod"
	"github.com/jitbt/jitbt/internal/target"
)

// A Finder finds files by build id alone: anywhere below some folders, and then on
// debuginfod servers. A nil one finds nothing. It is safe for concurrent use.
type Finder struct {
	servers  []string
	progress target.Progress
	// index is by build id. The folders are read when it is first needed.
	index     func() map[string][]indexed
	downloads debuginfod.Client

	mu       sync.Mutex
	problems []string
}

// An indexed is a file with what it is good for. One build may have several: a
// stripped copy, a debug file, and the whole.
type indexed struct {
	path                         string
	loadable, hasDWARF, hasNames bool
}

// NewFinder takes the servers and the progress of options.
func NewFinder(folders []string, options DebugOptions) (*Finder, error) {
	for _, folder := range folders {
		if info, err := os.Stat(folder); err != nil {
			return nil, fmt.Errorf("cannot search %s: %w", folder, errors.Unwrap(err))
		} else if !info.IsDir() {
			return nil, fmt.Errorf("cannot search %s: it is not a folder", folder)
		}
	}
	f := &Finder{servers: options.Servers, progress: options.Progress}
	f.index = sync.OnceValue(func() map[string][]indexed { return f.readFolders(folders) })
	return f, nil
}

// FinderAmong returns a Finder that has only these files.
func FinderAmong(paths []string) *Finder {
	return &Finder{index: sync.OnceValue(func() map[string][]indexed {
		index := map[string][]indexed{}
		for _, path := range paths {
			_ = addToIndex(index, path) // what cannot be read is not found
		}
		return index
	})}
}

// readFolders follows links to files, but none to folders, which could lead anywhere.
func (f *Finder) readFolders(folders []string) map[string][]indexed {
	index := map[string][]indexed{}
	var denied error
	for _, folder := range folders {
		// The slash has a link followed if it is the folder itself.
		_ = filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink) {
				err = addToIndex(index, path)
			}
			if denied == nil && errors.Is(err, fs.ErrPermission) {
				denied = err
			}
			return nil
		})
	}
	if denied != nil {
		f.note(fmt.Errorf("not every file could be searched: %w", denied))
	}
	return index
}

func addToIndex(index map[string][]indexed, path string) error {
	// Mapping every file would cost more, and a core may not fit.
	handle, err := target.OpenRegular(path)
	if err != nil {
		return err
	}
	var start [elf.EI_NIDENT + 1]byte
	_, err = handle.ReadAt(start[:], 0)
	handle.Close()
	if kind := elf.Type(start[elf.EI_NIDENT]); err != nil || !elfmatch.IsELF(start[:]) || kind == elf.ET_CORE {
		return err
	}
	file, err := Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if id := file.buildID(); isBuildID(id) {
		index[string(id)] = append(index[string(id)], indexed{path, file.isLoadable(), file.hasDWARF(), file.findSection(".symtab") != nil})
	}
	return nil
}

// isLoadable tells a whole executable or library from a cut copy, and from its debug
// file, which has the same build id and may have the same segments, but no code.
func (f *File) isLoadable() bool {
	size := uint64(len(f.data))
	isCut := func(load elf.Prog64) bool { return load.Filesz > 0 && (load.Off > size || load.Filesz > size-load.Off) }
	if len(f.header.Loads) == 0 || slices.ContainsFunc(f.header.Loads, isCut) || f.header.Shoff > size {
		return false
	}
	sections := f.allSections()
	for i := range sections {
		if s := &sections[i]; s.is(elf.SHT_NOBITS) && elf.SectionFlag(s.Flags)&elf.SHF_EXECINSTR != 0 {
			return false
		}
	}
	return true
}

// local lists the files of a build in the folders that are good for something.
func (f *Finder) local(id []byte, isGood func(indexed) bool) (paths []string) {
	if f == nil || !isBuildID(id) {
		return nil
	}
	for _, file := range f.index()[string(id)] {
		if isGood(file) {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// Executables yields the executables or libraries that have a build id. It downloads
// one only if the caller takes none from the folders. name is for the progress.
func (f *Finder) Executables(id []byte, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, path := range f.local(id, func(file indexed) bool { return file.loadable }) {
			if !yield(path) {
				return
			}
		}
		if f == nil || len(f.servers) == 0 || !isBuildID(id) {
			return
		}
		path, err := f.downloads.Fetch(debuginfod.Request{
			BuildID: id, Executable: true, Servers: f.servers,
			Progress: f.progress, Job: "downloading " + filepath.Base(name),
			Verify: func(path string) error {
				file, err := Open(path)
				if err != nil {
					return errors.New("what it sent is no ELF file that can be read")
				}
				defer file.Close()
				if !hasBuildID(id)(file) || !file.isLoadable() {
					return errors.New("what it sent is not the whole file of that build")
				}
				return nil
			},
		})
		if err == nil {
			yield(path)
		} else if !errors.Is(err, debuginfod.ErrNotFound) {
			f.note(fmt.Errorf("cannot download a missing file: %w", err))
		}
	}
}

func (f *Finder) note(problem error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Contains(f.problems, problem.Error()) {
		f.problems = append(f.problems, problem.Error())
	}
}

// Problems lists, one sentence each, what may have kept a file from being found.
func (f *Finder) Problems() []string {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.problems)
}
