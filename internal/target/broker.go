package target

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Broker, if set, opens the target's files for a jitbt that has no right to, as in the C library's
// helper process. flags are O_RDONLY or O_PATH, perhaps with O_NOFOLLOW. So whatever the engine does
// with a path of the target goes through OpenRegular or this file, and not through package os.
var Broker func(path string, flags int) (*os.File, error)

// hold returns a descriptor that stands for a file without opening it.
func hold(path string, flags int) (*os.File, error) {
	if Broker != nil {
		return Broker(path, unix.O_PATH|flags)
	}
	return os.OpenFile(path, unix.O_PATH|flags, 0)
}

func stat(path string, flags int) (fs.FileInfo, error) {
	held, err := hold(path, flags)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	return held.Stat()
}

// Stat is os.Stat for a path of the target.
func Stat(path string) (fs.FileInfo, error) { return stat(path, 0) }

// Lstat is os.Lstat for a path of the target.
func Lstat(path string) (fs.FileInfo, error) { return stat(path, unix.O_NOFOLLOW) }

// RealPath is filepath.EvalSymlinks for a path of the target.
func RealPath(path string) (string, error) {
	if Broker == nil {
		return filepath.EvalSymlinks(path)
	}
	held, err := hold(path, 0)
	if err != nil {
		return "", err
	}
	defer held.Close()
	return os.Readlink(fmt.Sprintf("/proc/self/fd/%d", held.Fd()))
}

// link reads one of the process's links, such as "exe".
func (d ProcDir) link(name string) (string, error) {
	if Broker == nil {
		return os.Readlink(string(d) + "/" + name)
	}
	return RealPath(string(d) + "/" + name)
}

// open opens one of the process's files or folders, such as "maps".
func (d ProcDir) open(name string) (*os.File, error) {
	if Broker == nil {
		return os.Open(string(d) + "/" + name)
	}
	return Broker(string(d)+"/"+name, unix.O_RDONLY)
}

func (d ProcDir) read(name string) ([]byte, error) {
	file, err := d.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
