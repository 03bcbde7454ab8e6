package sidefile

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/testsuite/skip"
)

const ownDump = "/tmp/jit-7.dump"

func ownDumpText() string { return header(7) + load(1, 0, 0x1000, 8, "f") }

func (f *fixture) giveTo(user int, path string) {
	if os.Chown(path, user, -1) != nil {
		skip.Unable(f, "only root can give a file away")
	}
}

func TestOwner(t *testing.T) {
	for name, prepare := range map[string]func(*fixture) string{
		"perf map": func(f *fixture) string { return f.write(ownMap, "1000 8 f\n") },
		"jitdump":  func(f *fixture) string { return f.write(ownDump, ownDumpText()) },
		"mapped jitdump": func(f *fixture) string {
			f.mappings = []target.Mapping{{Start: 0x9000, End: 0xa000, Path: "/jit-7.dump"}}
			return f.write("/jit-7.dump", ownDumpText())
		},
		"a core's jitdump": func(f *fixture) string {
			f.identity = target.Identity{PID: 7}
			f.mappings = []target.Mapping{{Start: 0x9000, End: 0xa000, Path: "/jit-7.dump"}}
			return f.write("/jit-7.dump", ownDumpText())
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.runAs(1234)
			path := prepare(f)
			f.giveTo(1234, path)
			f.expect("f", "")
			f.giveTo(99, path) // the real user, who may only have started a set-user-id program
			f.expect("", "it belongs to user 99")
			f.giveTo(0, path)
			f.expect("f", "")
		})
	}
}

func TestRootOfAContainer(t *testing.T) {
	f := newFixture(t)
	f.runAs(100033)
	f.giveTo(100000, f.write(ownMap, "1000 8 f\n"))
	f.expect("", "it belongs to user 100000")
	f.must(os.Mkdir(f.dir+"/ns", 0o777))
	f.must(os.Symlink("user:[1]", f.dir+"/ns/user"))
	f.must(os.WriteFile(f.dir+"/uid_map", []byte("         0     100000      65536\n"), 0o666))
	f.expect("f", "")
}

func TestLinks(t *testing.T) {
	f := newFixture(t)
	other := f.write("/tmp/other", "1000 8 f\n")
	f.must(os.Symlink("other", f.path(ownMap)))
	f.expect("", "it is a symbolic link; to use it all the same, name it with --perf-map")
	f.must(os.Remove(f.path(ownMap)))
	f.must(os.Link(other, f.path(ownMap)))
	f.expect("", "it is a hard link")
}

func TestNamedFileIsTrusted(t *testing.T) {
	f := newFixture(t)
	other := f.write("/tmp/other", "1000 8 f\n")
	f.must(os.Chtimes(other, time.Time{}, f.identity.Started.Add(-time.Hour)))
	_ = os.Chown(other, 99, -1)
	f.must(os.Symlink("other", f.path("/tmp/link")))
	f.names = New(f.names.space, Files{PerfMaps: []string{f.path("/tmp/link")}})
	f.expect("f", "")
}

// Outside the container, the same path and id are another process's.
func TestTmpIsFollowedWithinTheRoot(t *testing.T) {
	f, outside := newFixture(t), t.TempDir()
	f.must(os.WriteFile(outside+"/perf-7.map", []byte("1000 8 outside\n"), 0o666))
	f.must(os.Remove(f.path("/tmp")))
	f.must(os.Symlink(strings.Repeat("../", 20)+outside, f.path("/tmp")))
	f.expect("", "")
	f.must(os.Remove(f.path("/tmp")))
	f.must(os.Symlink("/var/tmp", f.path("/tmp")))
	f.must(os.MkdirAll(f.path("/var/tmp"), 0o777))
	f.write("/var/tmp/perf-7.map", "1000 8 inside\n")
	f.expect("inside", "")
}

func TestFoundDumpOfAnotherProgram(t *testing.T) {
	f := newFixture(t)
	f.write(ownDump, header(8)+load(1, 0, 0x1000, 8, "f"))
	f.expect("", "it was written by process 8")
	f.write(ownDump, ownDumpText()+load(2, 0, 0x2000, 8, "g"))
	f.fill = "\xcc"
	f.expect("", "code that the process does not hold")
}

func TestExecAtAnUnknownTime(t *testing.T) {
	f := newFixture(t)
	f.identity.Forked = false
	path := f.write(ownMap, "1000 8 f\n")
	f.expect("", "nothing shows that it was written since")

	f.must(os.Mkdir(f.dir+"/fd", 0o777))
	f.must(os.Mkdir(f.dir+"/fdinfo", 0o777))
	f.must(os.Symlink(path, f.dir+"/fd/3"))
	f.must(os.WriteFile(f.dir+"/fdinfo/3", []byte("flags:\t0100001\n"), 0o666))
	f.expect("", "nothing shows that it was written since") // such a descriptor outlives an exec
	f.must(os.WriteFile(f.dir+"/fdinfo/3", []byte("flags:\t02100001\n"), 0o666))
	f.expect("f", "")
}

func TestAppendedToAnEarlierProcess(t *testing.T) {
	f := newFixture(t)
	path := f.write(ownMap, "1000 8 stale\n")
	f.must(os.Chtimes(path, time.Time{}, f.identity.Started.Add(-time.Second)))
	f.expect("", "older than the process")
	f.write(ownMap, "1000 8 stale\n2000 8 other\n")
	f.expect("", "held before this program began is not used")
}
