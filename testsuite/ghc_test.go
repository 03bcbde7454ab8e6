package testsuite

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

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func TestGHC(t *testing.T) {
	t.Parallel()
	t.Run("g", debianGHC.runs("ghc/modes", "g", "NAMES=source"))
	t.Run("O2", debianGHC.runs("ghc/modes", "O2"))
	t.Run("threaded", debianGHC.runs("ghc/modes", "threaded", "NAMES=source"))
	t.Run("stripped", debianGHC.runs("ghc/stripped", "stripped"))
	t.Run("O0", debianGHC.runs("ghc/unoptimised", "O0"))
	t.Run("endless", debianGHC.runs("ghc/endless", "endless"))
}

func TestGDBHaskell(t *testing.T) { debianGHC.runs("ghc/moving", "g")(t) }

func TestVersionsGHC(t *testing.T) {
	t.Parallel()
	t.Run("8.10", condaGHC.runs("ghc/modes", "g", "NAMES=source"))
	t.Run("8.10-threaded", condaGHC.runs("ghc/modes", "threaded", "NAMES=source"))
	t.Run("dynamic", debianGHC.runs("ghc/modes", "dynamic"))
	t.Run("profiled", debianGHC.runs("ghc/profiled", "profiled"))
}

// conda-forge has no recent GHC, but its pandoc was built by 9.10.
func TestVersionsPandoc(t *testing.T) {
	pandoc := sampler.Installed("pandoc-3.12", "bin/pandoc")
	require(t, pandoc)
	runScripts(t, "ghc/pandoc", "PANDOC="+pandoc)
}

// The commands for scripts that have a build of programs/ghc as $MODES:
//
//	stopat LOCATION ARG...
//		Run the program anew with these arguments, up to the location.
//	haskellstack WANT
//		Like stack, but for any thread, and check that a core shows the same. A line
//		"SYMBOL | SOURCE LINE" of WANT is a Haskell frame: the second half if $NAMES
//		is "source", and else the first.
func init() {
	commands["stopat"] = (*script).stopAt
	commands["haskellstack"] = (*script).haskellStack
	shorthands["under guarded"] = []string{"<<Catch>>", "Main.guarded1 | Main.guarded 30"}
	shorthands["under main"] = []string{"Main.main1 | Main.main 25", "<<Catch>>", "<<Stop>>", "...", "hs_main", "main", "..."}
	const bind = "GHC.Base.$fMonadIO1 [haskell]"
	shorthands["under binds"] = []string{bind, "<<Catch>>", bind, bind, "<<Catch>>", "<<Stop>>", "...", "hs_main", "main", "..."}
}

// ghcRecipes make each build of programs/ghc. Compiling is slow, so four of them
// share the objects of the first.
var ghcRecipes = map[string]string{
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
		require(t, filepath.Join(c.bin, "ghc"), "gcc", "strip")
		runScripts(t, topic, append(vars, "MODES="+c.build(t, build))...)
	}
}

func (c *ghc) build(t *testing.T, name string) string {
	c.building.Lock()
	defer c.building.Unlock()
	program := filepath.Join(scratchDir, c.name, name)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	build := exec.Command("sh", "-ec", `mkdir -p "$1"; cd "$1"; `+c.prepare+ghcPrelude+ghcRecipes[name],
		filepath.Join(programsDir, "ghc"), filepath.Dir(program))
	if c.bin != "" {
		build.Env = append(os.Environ(), "PATH="+c.bin+":"+os.Getenv("PATH"))
	}
	mustRun(t, build)
	return program
}

func (s *script) stopAt(args []string) {
	s.usage(len(args) > 1, "stopat LOCATION ARG...")
	// By the program's entry point its libraries are loaded.
	s.gdb.run("starti " + strings.Join(args[1:], " "))
	s.gdb.run(fmt.Sprint("tbreak *", s.gdb.entryPoint()), "continue")
	s.gdb.expect("tbreak "+args[0], "Temporary breakpoint")
	s.gdb.expect("continue", "Temporary breakpoint")
}

func (s *script) haskellStack(args []string) {
	s.usage(len(args) == 1, "haskellstack WANT")
	live, bt := parseJSON(s, s.gdb.run("jitbt bt --json"))[0], s.gdb.backtrace("bt")
	if !live.Complete || !bt.Complete {
		s.Fatalf("the stack is cut short: %q in bt, %q in the JSON", bt.Stop, live.Stop)
	}
	// Where the runtime has DWARF, gdb adds a frame for this tail call.
	isTailCall := func(f frame) bool { return strings.HasPrefix(f.Function, "rts_eval") }
	checkView(s, "bt", without(bt.Frames, isTailCall), without(live.Frames, isTailCall))
	want := expandRepeats(s.ReadFile(args[0]))
	for i, line := range want {
		want[i] = haskellLine(line, s.Getenv("NAMES") == "source")
	}
	checkShape(s, live.Frames, strings.Join(want, "\n"))

	s.gdb.saveCore()
	out, _ := s.runJitbt(0, []string{"core", gcoreFile, "--json", "--thread", strconv.Itoa(live.ID)})
	if dead := parseJSON(s, out)[0].Frames; !slices.EqualFunc(foldNativeInlines(dead), foldNativeInlines(live.Frames), sameCall) {
		s.Fatalf("the core shows\n%sbut gdb shows\n%s", listFrames(dead), listFrames(live.Frames))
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
