package object

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/target"
)

// A child is a waiting program whose files are to be found only under root.
type child struct {
	target.ProcDir
	memory *os.File
	root   string
}

func (c child) Arch() *target.Arch { return target.AMD64 }

func (c child) Files(path string, _ *target.Mapping) []string { return []string{c.root + path} }

func (c child) ReadAt(p []byte, addr target.Addr) error {
	_, err := c.memory.ReadAt(p, int64(addr))
	return err
}

func (w workshop) start(name string) *Space {
	cmd := exec.Command(w.path(name))
	input, err := cmd.StdinPipe()
	w.check(err)
	output, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	w.Cleanup(func() { input.Close(); _ = cmd.Wait() })
	_, err = output.Read(make([]byte, 1))
	w.check(err)

	dir := fmt.Sprintf("/proc/%d", cmd.Process.Pid)
	memory, err := os.Open(dir + "/mem")
	w.check(err)
	space := NewSpace(child{target.ProcDir(dir), memory, w.path("root")})
	w.Cleanup(func() { space.Close(); memory.Close() })
	return space
}

func TestModuleWithoutFile(t *testing.T) {
	for _, style := range []string{"gnu", "sysv"} {
		w := newWorkshop(t)
		hidden := w.split("-Wl,--hash-style=" + style)
		w.sh("mkdir -p root/usr/lib/debug/.build-id/ab", "mv program.debug root/usr/lib/debug/.build-id/ab/cdef01.debug")
		space := w.start("stripped")
		module := space.Modules()[0]
		if module.File() != nil {
			t.Fatal("the file was found")
		}
		space.Process, space.Mem = nil, nil // naming must do without them

		main, _ := module.Lookup("main")
		if want := module.Bias + w.address("full", "main"); main.Addr != want {
			t.Errorf("main is at %v, want %v", main.Addr, want)
		}
		w.wantHidden(module.Calls(module.Bias + hidden))
	}
}

func TestNamesFromMemory(t *testing.T) {
	w := newWorkshop(t)
	w.split("")
	space := w.start("stripped")
	space.Debug.Dirs = []string{}
	for _, name := range []string{"main", "getchar", "clock_getcpuclockid", "getcpu"} {
		found := 0
		for _, module := range space.Modules() {
			if symbol, ok := module.Lookup(name); ok {
				found++
				if got := module.Calls(symbol.Addr + 1)[0].Function; got != name {
					t.Errorf("%s in %s is called %q", name, module.Path, got)
				}
			}
		}
		if found == 0 {
			t.Errorf("no module has %s", name)
		}
	}
}

func TestFileMappedAsDataIsNoModule(t *testing.T) {
	for _, layout := range []string{"separate-code", "noseparate-code"} {
		w := newWorkshop(t)
		w.sh("gcc -g -shared -fPIC -o library program.c -Wl,-z," + layout)
		file := w.open("library")
		// The file is followed by anonymous memory, to which a program may move its segments.
		data, err := unix.Mmap(-1, 0, 1<<20, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON)
		w.check(err)
		handle, err := os.Open(file.Path)
		w.check(err)
		_, err = unix.MmapPtr(int(handle.Fd()), 0, unsafe.Pointer(&data[0]), 2*target.PageSize, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_FIXED)
		w.check(err)
		memory, err := os.Open("/proc/self/mem")
		w.check(err)
		space := NewSpace(child{"/proc/self", memory, ""})
		for _, module := range space.Modules() {
			if module.Path == file.Path {
				t.Errorf("%s: there is a module at %v", layout, module.Start)
			}
		}
		space.Close()
		w.check(errors.Join(handle.Close(), memory.Close(), unix.Munmap(data)))
	}
}
