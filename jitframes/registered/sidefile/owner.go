package sidefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// A location is how we reach a file.
type location struct {
	// root, unless empty, is a folder of the process, out of which no link may lead.
	root string
	path string
}

// stat describes the file. It follows a last link only if that is the user's or the kernel's.
func (s *source) stat() (fs.FileInfo, error) {
	switch {
	case s.origin >= mapped:
		return target.Stat(s.path)
	case s.root == "":
		return target.Lstat(s.path)
	case target.Broker != nil: // the process itself follows the links, within its own root
		return target.Lstat(s.root + string(filepath.Separator) + s.path)
	}
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.Lstat(s.path)
}

// open gives the very file that stat found, so that a link put in its place meanwhile is not followed.
func (s *source) open() (*os.File, fs.FileInfo, error) {
	found, err := s.stat()
	if err == nil && found.Mode()&fs.ModeSymlink != 0 {
		return nil, nil, refusal{errors.New("it is a symbolic link")}
	}
	var file *os.File
	if path := s.path; err == nil {
		if s.root != "" {
			path = s.root + string(filepath.Separator) + path
		}
		file, err = target.OpenRegular(path)
	}
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return nil, nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !os.SameFile(info, found):
		err = errors.New("it was replaced while it was being opened")
	case info.Size() > s.format.maxSize:
		err = fmt.Errorf("it is larger than the limit of %s", limits.Size(s.format.maxSize))
	default:
		return file, info, nil
	}
	file.Close()
	return nil, nil, err
}

// A refusal is a reason to distrust a file, which the user overrules by naming it.
type refusal struct{ error }

// checkOwner refuses an opened file that someone else may have put there.
func (p *program) checkOwner(s *source, info fs.FileInfo) error {
	status := info.Sys().(*syscall.Stat_t)
	// Finding a core's user may take a while, and root needs none.
	if status.Uid != 0 && !slices.Contains(target.UsersOf(p.space.Process, p.Identity), status.Uid) {
		return refusal{fmt.Errorf("it belongs to user %d, who is not known to be the process's user or root", status.Uid)}
	}
	if s.origin == byName && status.Nlink > 1 {
		return refusal{errors.New("it is a hard link, so it may be another process's")}
	}
	return nil
}
