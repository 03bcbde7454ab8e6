package main

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// files has the program open files for the engine. The engine tries each only once and keeps
// it mapped, so files also knows when a new engine would do better.
type files struct {
	// procDir is the program's folder in /proc, and user is its effective user.
	procDir target.ProcDir
	user    uint64

	mutex   sync.Mutex
	watched map[fileID]*watchedFile
	// shortage is the first failure that was the moment's fault and not the file's.
	shortage error
	// refusedUser is the last user that was refused a file, if wasRefused.
	refusedUser uint64
	wasRefused  bool
}

type fileID struct{ device, inode uint64 }

type watchedFile struct {
	path       string
	descriptor int
	opened     unix.Stat_t
}

// isStub reports whether the file was too short to tell whether it is ELF.
func (w *watchedFile) isStub() bool { return w.opened.Size < int64(len(elf.ELFMAG)) }

// hasChanged counts a stub's deletion too, since a whole file may have taken its place.
func (w *watchedFile) hasChanged() bool {
	var now unix.Stat_t
	return unix.Fstat(w.descriptor, &now) == nil &&
		(now.Size != w.opened.Size || now.Mtim != w.opened.Mtim || w.isStub() && now.Nlink != w.opened.Nlink)
}

var shortages = []error{unix.EMFILE, unix.ENFILE, unix.ENOMEM, unix.ENOBUFS, unix.ETOOMANYREFS, unix.EAGAIN, unix.EINTR}

// open is the target.Broker.
func (f *files) open(path string, flags int) (*os.File, error) {
	descriptor, err := wantDescriptor(f.direct(path), flags)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err != nil {
		failure := &fs.PathError{Op: "open", Path: f.direct(path), Err: err}
		if slices.Contains(shortages, err) && f.shortage == nil {
			f.shortage = failure
		} else if errors.Is(err, fs.ErrPermission) {
			f.refusedUser, f.wasRefused = f.user, true
		}
		return nil, failure
	}
	if flags&unix.O_PATH == 0 {
		f.watch(f.direct(path), descriptor)
	}
	return os.NewFile(uintptr(descriptor), path), nil
}

func wantDescriptor(path string, flags int) (int, error) {
	if len(path) >= unix.PathMax || strings.ContainsRune(path, 0) {
		return 0, unix.ENOENT
	}
	_, descriptors, err := want(wantFile, uint64(flags), 0, []byte(path), nil)
	if err != nil {
		return 0, err
	}
	if len(descriptors) == 0 { // the helper has no room for it
		return 0, unix.EMFILE
	}
	return descriptors[0], nil
}

// direct takes out of a path the detour through /proc, which a program in a chroot may lack.
func (f *files) direct(path string) string {
	for _, dir := range []target.ProcDir{threadDir, f.procDir} {
		if rest, ok := strings.CutPrefix(path, string(dir)+"/root/"); ok {
			return "/" + rest
		}
		if rest, ok := strings.CutPrefix(path, string(dir)+"/cwd/"); ok {
			return "./" + rest
		}
	}
	return path
}

// watch notes an ELF file, or one that has been cut too short to tell. Side files are meant to grow.
func (f *files) watch(path string, descriptor int) {
	var status unix.Stat_t
	magic := make([]byte, len(elf.ELFMAG))
	size, _ := unix.Pread(descriptor, magic, 0)
	if size < 0 || !strings.HasPrefix(elf.ELFMAG, string(magic[:size])) || unix.Fstat(descriptor, &status) != nil {
		return
	}
	id := fileID{status.Dev, status.Ino}
	if _, known := f.watched[id]; known {
		return
	}
	if own, err := unix.Dup(descriptor); err == nil {
		if f.watched == nil {
			f.watched = map[fileID]*watchedFile{}
		}
		f.watched[id] = &watchedFile{path, own, status}
	}
}

// problem says why the engine's last results cannot be relied on, if so.
func (f *files) problem() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.shortage != nil {
		return f.shortage
	}
	for _, file := range f.watched {
		if !file.isStub() && file.hasChanged() {
			return fmt.Errorf("%s changed while it was being read", file.path)
		}
	}
	return nil
}

// areStale reports whether the engine should start again, now that the program has this user and so many modules.
func (f *files) areStale(user uint64, modules int) bool {
	// A module has up to three files. The rest are those of libraries that have gone.
	const filesPerModule, spare = 3, 64
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, file := range f.watched {
		if file.hasChanged() {
			return true
		}
	}
	return f.wasRefused && user != f.refusedUser || len(f.watched) > filesPerModule*modules+spare ||
		f.shortage != nil && canOpenFiles()
}

// canOpenFiles spares the files that the engine has while a new one would get none.
func canOpenFiles() bool {
	descriptor, err := wantDescriptor("/", unix.O_PATH)
	return err == nil && unix.Close(descriptor) == nil
}

// forget is for when the engine has been closed.
func (f *files) forget() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, file := range f.watched {
		unix.Close(file.descriptor)
	}
	f.watched, f.shortage, f.wasRefused = nil, nil, false
}
