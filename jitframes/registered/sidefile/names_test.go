package sidefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// A fixture is process 7, whose folder in /proc is a scratch folder.
type fixture struct {
	*testing.T
	dir      string
	identity target.Identity
	mappings []target.Mapping
	fill     string
	user     int
	names    *Names
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), fill: codeByte}
	f.identity = target.Identity{PID: 7, Started: time.Now().Add(-time.Minute), Forked: true, Dir: target.ProcDir(f.dir)}
	f.must(os.MkdirAll(f.path("/tmp"), 0o777))
	f.runAs(os.Getuid())
	f.names = New(object.NewSpace(f), Files{})
	return f
}

func (f *fixture) Arch() *target.Arch                            { return target.AMD64 }
func (f *fixture) Identity() target.Identity                     { return f.identity }
func (f *fixture) Mappings() ([]target.Mapping, error)           { return f.mappings, nil }
func (f *fixture) Files(path string, _ *target.Mapping) []string { return []string{f.path(path)} }

func (f *fixture) ReadAt(p []byte, _ target.Addr) error {
	copy(p, strings.Repeat(f.fill, len(p)))
	return nil
}

func (f *fixture) User() (uint32, bool) { return uint32(f.user), true }

func (f *fixture) runAs(user int) {
	f.user = user
	f.must(os.WriteFile(f.dir+"/status", fmt.Appendf(nil, "Uid:\t99\t%d\t99\t%[1]d\n", user), 0o666))
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, "root", name) }

func (f *fixture) write(name, text string) string {
	f.must(os.WriteFile(f.path(name), []byte(text), 0o666))
	return f.path(name)
}

// expect checks the name of 0x1000 and the warnings, at a new stop.
func (f *fixture) expect(name, warning string) {
	f.Helper()
	f.names.space.Mem.Invalidate()
	got := ""
	for _, call := range f.names.Name(0x1000) {
		got += call.Function
	}
	warnings := strings.Join(f.names.Warnings(), "\n")
	if got != name || !strings.Contains(warnings, warning) || warning == "" && warnings != "" {
		f.Errorf("got %q with warnings %q, want %q with %q", got, warnings, name, warning)
	}
}

const ownMap = "/tmp/perf-7.map"

func TestFollowsAFile(t *testing.T) {
	f := newFixture(t)
	f.expect("", "")
	f.write(ownMap, "1000 8 first\n1000 ")
	f.expect("first", "")
	before := f.names.found[0].table
	f.write(ownMap, "1000 8 first\n1000 8 _ZN2ns6secondEi\n")
	f.expect("ns::second(int)", "")
	if f.names.found[0].table != before || before.count() != 2 {
		t.Error("the file was read again from its start")
	}
	f.write(ownMap, "1000 8 anew\n"+strings.Repeat("2000 8 other\n", 9)+"bad\n")
	f.expect("anew", "line 11 is not")
	f.must(os.Remove(f.path(ownMap)))
	f.expect("anew", "line 11 is not")
}

func TestEarlierProcess(t *testing.T) {
	f := newFixture(t)
	path := f.write(ownMap, "1000 8 stale\n")
	f.must(os.Chtimes(path, time.Time{}, f.identity.Started.Add(-time.Second)))
	f.expect("", "older than the process")
	f.write(ownMap, "1000 8 fresh\n")
	f.expect("fresh", "")
}

func TestPrecedence(t *testing.T) {
	f := newFixture(t)
	f.write(ownMap, "1000 8 map\n")
	f.write("/tmp/jit-7.dump", header(7)+load(1, 0, 0x1000, 8, "dump"))
	f.expect("dump", "")
	f.names = New(f.names.space, Files{PerfMaps: []string{f.write("a", "1000 8 a\n"), f.write("b", "1000 8 b\n")}})
	f.expect("b", "")
}

func TestCoreNeedsProof(t *testing.T) {
	f := newFixture(t)
	f.identity = target.Identity{PID: 7}
	f.write(ownMap, "1000 8 map\n")
	f.expect("", "--perf-map")
	f.mappings = []target.Mapping{{Start: 0x9000, End: 0xa000, Path: "/jit-7.dump"}}
	f.expect("", "/jit-7.dump is missing")
	f.must(os.Remove(f.path(ownMap)))
	f.write("/jit-7.dump", header(7)+load(1, 0, 0x1000, 8, "dump"))
	f.expect("dump", "")
	f.fill = "\xcc"
	f.expect("", "code that the process does not hold")
}

func TestNamedDumpOfAnotherProcess(t *testing.T) {
	f := newFixture(t)
	f.names = New(f.names.space, Files{Jitdumps: []string{f.write("dump", header(8)+load(1, 0, 0x1000, 8, "f"))}})
	f.expect("f", "")
	f.fill = "\xcc"
	f.expect("", "code that the process does not hold")
}

func TestRefusals(t *testing.T) {
	f := newFixture(t)
	f.must(syscall.Mkfifo(f.path(ownMap), 0o666))
	f.expect("", "not a regular file")
	f.must(os.Truncate(f.write("huge", ""), perfMapFormat.maxSize+1))
	perfMap, dump := f.write("map", "1000 8 f\n"), f.write("dump", header(7))
	f.must(Files{PerfMaps: []string{perfMap, f.write("empty", "")}, Jitdumps: []string{dump}}.Check())
	for want, files := range map[string]Files{
		"no such file":       {PerfMaps: []string{f.path("absent")}},
		"not a regular file": {Jitdumps: []string{f.path(ownMap)}},
		"limit of 1 GiB":     {PerfMaps: []string{f.path("huge")}},
		"it is a jitdump":    {PerfMaps: []string{dump}},
		"line 1 is not":      {PerfMaps: []string{f.write("prose", "some text\n")}},
		"CR alone":           {PerfMaps: []string{f.write("cr", "1000 8 f\r2000 8 g\r")}},
		"does not start as":  {Jitdumps: []string{perfMap}},
		"claims 3 bytes":     {Jitdumps: []string{f.write("short", header(7)+pack([4]uint32{0, 3}))}},
	} {
		if err := files.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", files, err, want)
		}
	}
}

func TestJitdumpOfAnotherArchitecture(t *testing.T) {
	const x64, arm64 = "\x3e", "\xb7"
	f := newFixture(t)
	f.write("/tmp/jit-7.dump", strings.Replace(header(7), x64, arm64, 1)+load(1, 0x1000, 0x1000, 16, "f"))
	f.expect("", "it is for arm64, and the process is x86-64")
	f.expect("", "it is for arm64")
}
