package target

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/skip"
)

// Opening any of these would block, or fail with another error.
func TestOpenRegularOpensNothingElse(t *testing.T) {
	dir := t.TempDir()
	paths := []string{dir, "/proc/self/status"}
	for name, kind := range map[string]uint32{"fifo": unix.S_IFIFO, "socket": unix.S_IFSOCK, "char": unix.S_IFCHR, "block": unix.S_IFBLK} {
		path := filepath.Join(dir, name)
		// No driver has the device number 0.
		if err := unix.Mknod(path, kind|0o600, 0); err == unix.EPERM {
			t.Run(name, func(t *testing.T) { skip.Unable(t, "only root can make a device") })
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink(name, path+".link"); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path, path+".link")
	}
	for _, path := range paths {
		if _, err := OpenRegular(path); err == nil || !strings.HasSuffix(err.Error(), "is not a regular file") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
