package target

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// kernelFileSystems have files that look regular but are not: a read of /proc/kmsg
// waits, and takes away what it returns.
var kernelFileSystems = []uint32{
	unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.DEBUGFS_MAGIC, unix.TRACEFS_MAGIC, unix.SECURITYFS_MAGIC,
	unix.CGROUP_SUPER_MAGIC, unix.CGROUP2_SUPER_MAGIC, unix.EFIVARFS_MAGIC, unix.BPF_FS_MAGIC, unix.NSFS_MAGIC,
	unix.ANON_INODE_FS_MAGIC,
}

// OpenRegular is the one way to open a file whose name came from the target. Only
// a regular file is opened, as opening a FIFO blocks and opening a device can act on it.
func OpenRegular(path string) (*os.File, error) {
	// O_PATH holds the file without opening it, so it cannot be swapped after the check.
	held, err := hold(path, 0)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	if !isRegular(held) {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	if Broker != nil {
		return Broker(path, unix.O_RDONLY)
	}
	// Without O_NONBLOCK, opening waits for whoever has a lease on the file.
	const flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NONBLOCK | unix.O_NOCTTY
	fd, err := unix.Open(fmt.Sprintf("/proc/thread-self/fd/%d", held.Fd()), flags, 0)
	if errors.Is(err, fs.ErrNotExist) { // a core can be read without /proc
		fd, err = unix.Open(path, flags, 0)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func isRegular(file *os.File) bool {
	var system unix.Statfs_t
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular() &&
		(unix.Fstatfs(int(file.Fd()), &system) != nil || !slices.Contains(kernelFileSystems, uint32(system.Type)))
}
