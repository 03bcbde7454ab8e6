// Package beam tests stacks through Erlang code, and the list of its processes.
package beam

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestBEAM(t *testing.T) {
	t.Parallel()
	t.Run("stacks", runs("25", "stacks", "stock"))
	t.Run("frame_pointers", runs("25", "stacks", "stock", "PERF=true"))
	t.Run("crashes", runs("25", "crashes", "stock"))
	t.Run("asleep", runs("25", "asleep", "stock"))
	t.Run("spawning", runs("25", "spawning", "stock"))
	t.Run("unknown", runs("25", "unknown", "future"))
}

func TestGDBErlang(t *testing.T) { runs("25", "moving", "stock", "PERF=true")(t) }

func TestVersionsBEAM(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"27", "28", "29"} {
		t.Run(release, runs(release, "stacks", "stripped"))
		t.Run(release+"-asleep", runs(release, "asleep", "stripped"))
	}
	t.Run("29-frame_pointers", runs("29", "stacks", "stock", "PERF=true"))
	t.Run("29-spawning", runs("29", "spawning", "stock"))
	t.Run("29-false_start", runs("29", "false_start", "stripped"))
	t.Run("29-crashes", runs("29", "crashes", "stripped"))
}

// prepare builds programs/scenes.erl, and makes two copies of the emulator: one without
// symbols, and one that claims a release which is yet to come. It prints the folders of OTP and the emulator.
const prepare = `
	mkdir "$2"; cd "$2"
	set -- "$1" $("$1" -noinput -eval 'io:format("~s ~s", [code:root_dir(), os:getenv("BINDIR")]), halt()')
	"$1" -noinput -eval '{ok, _} = compile:file("'"$0"'/scenes.erl", [report_errors]), halt()'
	gcc -O2 -g -shared -fPIC -I "$2/usr/include" -o scenes_nif.so "$0/scenes_nif.c"
	ln -s "$3/beam.smp" stock
	strip -o stripped stock
	LC_ALL=C sed 's|Erlang/OTP [0-9][0-9]%s|Erlang/OTP 99%s|' stripped >future
	chmod +x future
	echo "$2 $3"
`

var prepared sync.Map // a function that returns the output of prepare, by release

// runs returns a test that runs a topic on one of the emulators of a release.
func runs(release, topic, emulator string, vars ...string) func(*testing.T) {
	return func(t *testing.T) {
		erl, dir := sampler.ErlangPath(release), filepath.Join(harness.ScratchDir, release)
		skip.Without(t, erl, "gcc", "strip")
		once, _ := prepared.LoadOrStore(release, sync.OnceValues(exec.Command("sh", "-ec", prepare, harness.ProgramsDir, erl, dir).CombinedOutput))
		out, err := once.(func() ([]byte, error))()
		otp, bin, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		harness.Run(t, topic, append(vars, "RELEASE="+release, "OTP="+otp, "BINDIR="+bin, "SCENES="+dir, "EMULATOR="+filepath.Join(dir, emulator))...)
	}
}
