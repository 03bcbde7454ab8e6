// Package ghc tests stacks through Haskell code, and its green threads.
package ghc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestGHC(t *testing.T) {
	t.Parallel()
	t.Run("g", debianGHC.runs("modes", "g", "NAMES=source"))
	t.Run("O2", debianGHC.runs("modes", "O2"))
	t.Run("threaded", debianGHC.runs("modes", "threaded", "NAMES=source"))
	t.Run("stripped", debianGHC.runs("stripped", "stripped"))
	t.Run("O0", debianGHC.runs("unoptimised", "O0"))
	t.Run("endless", debianGHC.runs("endless", "endless"))
}

func TestGDBHaskell(t *testing.T) { debianGHC.runs("moving", "g")(t) }

func TestVersionsGHC(t *testing.T) {
	t.Parallel()
	t.Run("8.10", condaGHC.runs("modes", "g", "NAMES=source"))
	t.Run("8.10-threaded", condaGHC.runs("modes", "threaded", "NAMES=source"))
	t.Run("dynamic", debianGHC.runs("modes", "dynamic"))
	t.Run("profiled", debianGHC.runs("profiled", "profiled"))
}

// conda-forge has no recent GHC, but its pandoc was built by 9.10.
func TestVersionsPandoc(t *testing.T) {
	pandoc := sampler.Installed("pandoc-3.12", "bin/pandoc")
	skip.Without(t, pandoc)
	harness.Run(t, "pandoc", "PANDOC="+pandoc)
}

func TestGreen(t *testing.T) { harness.Run(t, "green") }

func TestVersionsGreen(t *testing.T) {
	skip.Without(t, filepath.Join(condaGHC.bin, "ghc"))
	condaGHC.build(t, "g") // readies the compiler
	harness.Run(t, "green_versions", "GHC_BIN="+condaGHC.bin)
}

func TestAsleep(t *testing.T) { harness.Run(t, "asleep") }

// The commands for scripts that have a build of programs/Modes.hs as $MODES:
//
//	stopat LOCATION ARG...
//		Run the program anew with these arguments, up to the location.
//	haskellstack WANT
//		Like stack, but for any thread, and check that a core shows the same. A line
//		"SYMBOL | SOURCE LINE" of WANT is a Haskell frame: the second half if $NAMES
//		is "source", and else the first.
func init() {
	harness.Commands["stopat"] = stopAt
	harness.Commands["haskellstack"] = haskellStack
	harness.Shorthands["under guarded"] = []string{"<<Catch>>", "Main.guarded1 | Main.guarded 30"}
	harness.Shorthands["under main"] = []string{"Main.main1 | Main.main 25", "<<Catch>>", "<<Stop>>", "...", "hs_main", "main", "..."}
	const bind = "GHC.Base.$fMonadIO1 [haskell]"
	harness.Shorthands["under binds"] = []string{bind, "<<Catch>>", bind, bind, "<<Catch>>", "<<Stop>>", "...", "hs_main", "main", "..."}
}

// ghcBuilds make each build of programs/Modes.hs. Compiling is slow, so four of them
// share the objects of the first.
var ghcBuilds = map[string]string{
	"g":        `compile optimised -O2 -g -o g`,
	"O2":       `compile optimised -O2 -g -o g && strip --strip-debug g -o O2`,
	"threaded": `compile optimised -O2 -g -threaded -o threaded`,
	"stripped": `compile optimised -O2 -g -threaded -o threaded && strip threaded -o stripped`,
	"O0":       `compile plain -O0 -o O0`,
	"dynamic":  `compile shared -O2 -dynamic -o dynamic`,
	"endless":  `ghc -v0 -O2 -g "$0/Endless.hs" modes.o -outputdir looping -o endless`,
	"profiled": `compile counted -prof -o profiled`,
}

// Small chunks make a short stack span several. Exporting leaf leaves a place
// to stop in a stripped program.
const ghcPrelude = `
	[ -e modes.o ] || gcc -O2 -g -fPIC -c "$0/modes.c"
	compile() {
		ghc -v0 "$0/Modes.hs" modes.o -with-rtsopts='-kc4k -kb512 -V0' -optl-Wl,--export-dynamic-symbol=leaf -outputdir "$@"
	}
`

// A ghc is one installed compiler.
type ghc struct {
	name string
	bin  string // empty if it is on the PATH
	// prepare is a command that must precede its first use.
	prepare  string
	building sync.Mutex
}

var (
	debianGHC = &ghc{name: "ghc"}
	condaGHC  = &ghc{name: "ghc-8.10", bin: sampler.Installed("ghc-8.10", "bin"), prepare: "ghc-pkg recache"}
)

// runs returns a test that runs a topic on one build.
func (c *ghc) runs(topic, build string, vars ...string) func(*testing.T) {
	return func(t *testing.T) {
		skip.Without(t, filepath.Join(c.bin, "ghc"), "gcc", "strip")
		harness.Run(t, topic, append(vars, "MODES="+c.build(t, build))...)
	}
}

func (c *ghc) build(t *testing.T, name string) string {
	c.building.Lock()
	defer c.building.Unlock()
	program := filepath.Join(harness.ScratchDir, c.name, name)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	build := exec.Command("sh", "-ec", `mkdir -p "$1"; cd "$1"; `+c.prepare+ghcPrelude+ghcBuilds[name],
		harness.ProgramsDir, filepath.Dir(program))
	if c.bin != "" {
		build.Env = append(os.Environ(), "PATH="+c.bin+":"+os.Getenv("PATH"))
	}
	harness.MustRun(t, build)
	return program
}

func stopAt(s *harness.Script, args []string) {
	s.Usage(len(args) > 1, "stopat LOCATION ARG...")
	// By the program's entry point its libraries are loaded.
	s.GDB.Run("starti " + strings.Join(args[1:], " "))
	s.GDB.Run(fmt.Sprint("tbreak *", s.GDB.EntryPoint()), "continue")
	s.GDB.Expect("tbreak "+args[0], "Temporary breakpoint")
	s.GDB.Expect("continue", "Temporary breakpoint")
}

func haskellStack(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "haskellstack WANT")
	live, bt := harness.ParseJSON(s, s.GDB.Run("jitbt bt --json"))[0], s.GDB.Backtrace("bt")
	if !live.Complete || !bt.Complete {
		s.Fatalf("the stack is cut short: %q in bt, %q in the JSON", bt.Stop, live.Stop)
	}
	// Where the runtime has DWARF, gdb adds a frame for this tail call.
	isTailCall := func(f harness.Frame) bool { return strings.HasPrefix(f.Function, "rts_eval") }
	harness.CheckView(s, "bt", harness.Without(bt.Frames, isTailCall), harness.Without(live.Frames, isTailCall))
	want := harness.ExpandRepeats(s.ReadFile(args[0]))
	for i, line := range want {
		want[i] = haskellLine(line, s.Getenv("NAMES") == "source")
	}
	harness.CheckShape(s, live.Frames, strings.Join(want, "\n"))

	s.GDB.SaveCore()
	out, _ := s.RunJitbt(0, []string{"core", harness.GcoreFile, "--json", "--thread", strconv.Itoa(live.ID)})
	if dead := harness.ParseJSON(s, out)[0].Frames; !slices.EqualFunc(harness.FoldNativeInlines(dead), harness.FoldNativeInlines(live.Frames), harness.SameCall) {
		s.Fatalf("the core shows\n%sbut gdb shows\n%s", harness.ListFrames(dead), harness.ListFrames(live.Frames))
	}
}

// haskellLine turns a line for haskellstack into one for stack.
func haskellLine(line string, fromSource bool) string {
	symbol, source, ok := strings.Cut(line, " | ")
	if !ok {
		return line
	}
	if name, number, _ := strings.Cut(source, " "); fromSource {
		return name + " [haskell] Modes.hs:" + number
	}
	return symbol + " [haskell] ." // the place of a frame without a file
}
