package object

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// A workshop is a directory with a copy of testdata, in which tests build files.
type workshop struct {
	testing.TB
	dir string
}

func newWorkshop(t testing.TB, tools ...string) workshop {
	t.Helper()
	skip.Without(t, append(tools, "gcc", "objcopy")...)
	w := workshop{t, t.TempDir()}
	w.check(os.CopyFS(w.dir, os.DirFS("testdata")))
	return w
}

func (w workshop) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w workshop) sh(lines ...string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", strings.Join(lines, "\n"))
	cmd.Dir = w.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func (w workshop) open(name string) *File {
	w.Helper()
	file, err := Open(w.path(name))
	w.check(err)
	w.Cleanup(file.Close)
	return file
}

func (w workshop) address(file, symbol string) target.Addr {
	w.Helper()
	found, ok := w.open(file).lookup(symbol)
	if !ok {
		w.Fatalf("%s has no %s", file, symbol)
	}
	return found.Addr
}

// split builds "full", and from it "stripped" and "program.debug". It returns
// where the static function is.
func (w workshop) split(flags string) target.Addr {
	w.Helper()
	w.sh("gcc -g -O1 -rdynamic -Wl,--build-id=0xabcdef01 -o full program.c "+flags,
		"objcopy --only-keep-debug full program.debug", "objcopy --strip-all full stripped")
	return w.address("full", "hidden")
}

// wantHidden checks that calls name the static function and its line.
func (w workshop) wantHidden(calls []Location) {
	w.Helper()
	if len(calls) != 1 || calls[0].Function != "hidden" || filepath.Base(calls[0].File) != "program.c" || calls[0].Line != 7 {
		w.Errorf("got %v, want hidden at program.c:7", calls)
	}
}

// wantRefused checks that addr has no name, and that the file says why.
func (w workshop) wantRefused(file *File, addr target.Addr, reason string) {
	w.Helper()
	if calls := file.Locate(addr); len(calls) != 1 || calls[0] != (Location{}) {
		w.Errorf("got %v, want no name", calls)
	}
	if err := file.DebugErr(); err == nil || !strings.Contains(err.Error(), reason) {
		w.Errorf("got error %v, want %q", err, reason)
	}
}
