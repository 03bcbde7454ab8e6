package faults

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func TestDamage(t *testing.T) {
	t.Run("js78", spiderMonkey("js78").run)
	t.Run("js102", spiderMonkey("js102").run)
	t.Run("node20", node(sampler.NodePath("20")).run)
	t.Run("jdk17", java("17").run)
	t.Run("ghc9.0", haskell("ghc", "").run)
	t.Run("python3.11", python(sampler.DebianPython).run)
	t.Run("go", golang("go").run)
	t.Run("otp25", erlang("25").run)
	t.Run("descriptor", described.run)
	t.Run("registered", registered.run)
	t.Run("guessed", guessed.run)
	t.Run("faulted", faulted.run)
}

func TestVersionsDamage(t *testing.T) {
	t.Run("firefox140", firefox("140").run)
	t.Run("node24", node(sampler.NodePath("24")).run)
	t.Run("jdk25", java("25").run)
	t.Run("otp29", erlang("29").run)
	t.Run("dotnet10", dotnet("10").run)
	for _, version := range []string{"3.10", "3.12", "3.14"} {
		t.Run("python"+version, python(sampler.CondaPython(version)).run)
	}
	if *walks > quickWalks {
		for _, version := range []string{"3.13", "3.15", "3.14t"} {
			t.Run("python"+version, python(sampler.CondaPython(version)).run)
		}
		t.Run("firefox115", firefox("115").run)
		t.Run("firefox157", firefox("157").run) // its layout is probed
		t.Run("node22", node(sampler.NodePath("22")).run)
		t.Run("node26", node(sampler.NodePath("26")).run)
		t.Run("go1.22", golang(sampler.OlderGo()).run)
		t.Run("jdk21", java("21").run)
		t.Run("dotnet8", dotnet("8").run)
		t.Run("dotnet9", dotnet("9").run)
		bin := sampler.Installed("ghc-8.10", "bin")
		t.Run("ghc8.10", haskell(bin+"/ghc", fmt.Sprintf("PATH='%s':$PATH; ghc-pkg recache; ", bin)).run)
	}
}

// A suite has the programs that stand for one runtime.
type suite struct {
	tools    []string
	subjects []subject
}

// A subject is a program, and where to stop it.
type subject struct {
	// build and command are for the shell. A build may use what earlier ones have made.
	build, command string
	descriptor     string
	sampler.StopPlan
	// stops is how many the program has with a runtime's frames, if it does not run for ever.
	stops int
	// slow leaves it out of a quick run.
	slow bool
}

// shorthands begin each script. part prints one file of a test script.
const shorthands = `
	T=$TOP/testsuite W=$TOP/testsuite/sampler/workloads
	part() { sed -n "/^-- $2 --\$/,/^-- /{/^-- /!p}" "$T/$1.txtar" >$2; }
`

var atRandom = sampler.StopPlan{Pause: 40 * time.Millisecond, Steps: 1}

func at(function string, steps int) sampler.StopPlan {
	return sampler.StopPlan{Function: function, Steps: steps}
}

// scripts are the sampler's workloads that any JavaScript engine runs.
var scripts = [][]string{{"tree.js"}, {"wasm_modules.js", "wasm.js"}, {"compiler.js"}, {"service.js"}, {"geometry.js"}}

// busyScripts runs each workload by a command, in which files, each in a format, stand for %s.
func busyScripts(command, format string) (subjects []subject) {
	const quickScripts = 2
	for i, names := range scripts {
		files := ""
		for _, name := range names {
			files += fmt.Sprintf(format, name)
		}
		subjects = append(subjects, subject{command: fmt.Sprintf(command, files), StopPlan: atRandom, slow: i >= quickScripts})
	}
	return subjects
}

func spiderMonkey(shell string) suite {
	js := shell + " --ion-offthread-compile=off "
	return suite{[]string{shell}, append(busyScripts(shell+` %s -f "$W/rounds.js"`, ` -f "$W/%s"`),
		subject{command: js + `-f "$T/spidermonkey/programs/arguments.js" -e 'drive(5000)'`, stops: 1},
		subject{command: js + `-f "$T/spidermonkey/programs/arguments.js" -e 'drive(0)'`, stops: 1},
		subject{command: js + `-f "$T/spidermonkey/programs/locals.js" -e 'drive(0)'`, stops: 1},
		subject{command: js + `-f "$T/spidermonkey/programs/locals.js" -e 'drive(3000)'`, stops: 1, slow: true},
		subject{command: js + `-f "$T/spidermonkey/programs/values.js"`, stops: 1, slow: true},
		subject{command: js + `--no-ion -f "$T/spidermonkey/programs/arguments.js" -e 'drive(300)'`, stops: 1, slow: true},
		subject{command: js + `-e ROUNDS=2000 "$T/spidermonkey/programs/ways.js"`, stops: 1, slow: true},
		subject{command: js + `-e WARM=3000 -f "$W/wasm_modules.js" -f "$T/spidermonkey/programs/wasm.js"`, stops: 2, slow: true},
	)}
}

func firefox(version string) suite {
	path := sampler.Firefox(version)
	return suite{[]string{path}, busyScripts(`env MOZ_CRASHREPORTER_DISABLE=1 '`+path+`' -xpcshell %s -f "$W/rounds.js"`, ` -f "$W/%s"`)}
}

func node(path string) suite {
	tour := `'` + path + `' --allow-natives-syntax --no-liftoff "$T/v8/programs/tour.js" `
	uncaught := `'` + path + `' --abort-on-uncaught-exception "$T/why/programs/uncaught.js" `
	return suite{[]string{path}, append(busyScripts(`'`+path+`' "$W/node.js" %s`, ` "$W/%s"`),
		subject{command: `'` + path + `' "$W/node.js" "$W/streams.js"`, StopPlan: atRandom, slow: true},
		subject{command: tour + "inlining inlined_builtins values wasm", stops: 1},
		subject{command: tour + "tiers osr deopt bailout reentry names late_names resumed", stops: 1, slow: true},
		subject{command: `'` + path + `' "$T/why/programs/awaits.js" allSettled generator then </dev/null`, stops: 4},
		subject{command: uncaught + "awaited", StopPlan: at("_ZN2v84base2OS5AbortEv", 0), stops: 1},
		subject{command: uncaught + "rejected", StopPlan: at("abort", 0), stops: 1},
	)}
}

func java(major string) suite {
	home := sampler.JDK(major)
	java := `'` + home + `/bin/java' -XX:-UsePerfData -Xmx64m --enable-preview -cp . `
	javac := `LC_ALL=C.UTF-8 '` + home + `/bin/javac' -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -encoding UTF-8 --enable-preview -source ` + major + ` -d . `
	tour := java + `-XX:+UseG1GC -Xbatch -XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*::*Frame' -Djava.library.path=. --enable-native-access=ALL-UNNAMED Tour `
	build := `gcc -O2 -shared -fPIC -I'` + home + `/include' -I'` + home + `/include/linux' -o libtour.so "$T/hotspot/programs/tour.c"
		` + javac + `"$W"/java/*.java "$T"/hotspot/programs/*.java`
	subjects := []subject{
		{build: build, command: java + "Tree", StopPlan: atRandom},
		{command: java + "Library", StopPlan: atRandom, slow: true},
		{command: tour + "Report,Tiers,Osr,Deopt,Handles,Jni,Initialisers,Names", stops: 1},
		{build: javac + `-g "$T"/hotspot/programs/values/*.java`, command: java + "-Xmx96m Kinds", stops: 1},
	}
	if major != "17" {
		subjects[0].build += ` "$T"/hotspot/programs/modern/*.java`
		subjects = append(subjects, subject{command: tour + "Parked", stops: 1},
			subject{command: tour + "Report,Foreign,Resumed,Tiers,Virtual", stops: 1})
	}
	return suite{[]string{home + "/bin/javac", "gcc"}, subjects}
}

func haskell(ghc, prepare string) suite {
	subjects := []subject{
		{build: prepare + `sed s/5000/50/ "$T/ghc/programs/Stuck.hs" >Stuck.hs; ghc -v0 -outputdir stuck -threaded Stuck.hs -o waits`, command: "./waits", stops: 1},
		{build: prepare + `cp "$T"/ghc/programs/[Mm]odes.* .; ghc -v0 -g -outputdir plain Modes.hs modes.c -with-rtsopts='-kc4k -kb512 -V0' -o modes`,
			command: "./modes callback", StopPlan: at("leaf", 3), stops: 4},
		{command: "./modes big", StopPlan: at("leaf", 3), stops: 4},
		{build: prepare + `cp "$W"/haskell/* .; ghc -v0 -O2 -outputdir busy -no-hs-main Main.hs host.c -o work`,
			command: "./work ledger", StopPlan: atRandom, slow: true},
	}
	for _, workload := range []string{"allocation", "exceptions", "stm", "calls", "callbacks"} {
		subjects = append(subjects, subject{command: "./work " + workload, StopPlan: atRandom, slow: true})
	}
	return suite{[]string{ghc, "gcc"}, subjects}
}

// python runs a stripped copy, with the JIT where there is one.
func python(path string) suite {
	build := `strip -R .note.gnu.build-id -R .gnu_debuglink -o python3 '` + path + `'`
	python := `env PYTHON_JIT=1 PYTHONHOME='` + filepath.Dir(filepath.Dir(path)) + `' ./python3 -B `
	return suite{[]string{path, "strip"}, []subject{
		{build: build, command: python + `"$T/faults/programs/stops.py"`, stops: 2},
		{command: python + `"$T/why/programs/awaits.py" gather wait_for in_python </dev/null`, stops: 3},
		{command: python + `"$W/python/work.py" hot_transfers`, StopPlan: atRandom},
		{command: python + `"$W/python/work.py" tasks`, StopPlan: atRandom, slow: true},
		{command: python + `"$W/python/work.py" tests`, StopPlan: atRandom, slow: true},
	}}
}

func golang(command string) suite {
	cache, _ := exec.Command(command, "env", "GOCACHE").Output() // the builds have another home
	build := `env -u GOROOT GOCACHE='` + strings.TrimSpace(string(cache)) + `' GOFLAGS=-trimpath GOTOOLCHAIN=local GO111MODULE=off CGO_ENABLED=1 CC=gcc '` + command + `' build -ldflags=-w `
	return suite{[]string{command, "gcc"}, []subject{
		{build: build + `-o switches "$W/go/switches.go"`, command: "./switches", StopPlan: at("runtime.cgocallback.abi0", 12)},
		{command: "./switches", StopPlan: at("runtime.recovery", 3)},
		{command: "./switches", StopPlan: at("runtime.sigtramp.abi0", 3)},
		{build: build + `-o scenes "$T/golang/programs/scenes/scenes.go" "$T/golang/programs/scenes/foreign.go"`,
			command: "./scenes alone", StopPlan: at("runtime.Stack", 0), stops: 1},
		{command: "./switches", StopPlan: at("time.now", 12), slow: true},
		{command: "./switches", StopPlan: at("runtime.systemstack.abi0", 6), slow: true},
	}}
}

// form is a program of testsuite/descriptor/programs, with the descriptor that a test script has for it.
func form(program, script, descriptor string) subject {
	return subject{
		build:   fmt.Sprintf(`part descriptor/testdata/forms/%s %s; gcc -O1 -g -o %s "$T/descriptor/programs/%[3]s.c"`, script, descriptor, program),
		command: "./" + program, descriptor: descriptor, StopPlan: at("stop", 1), stops: 1,
	}
}

var described = suite{[]string{"gcc"}, []subject{
	{build: `E=$TOP/examples/tinyjit; gcc -g -I "$E" -o tinyjit "$E/tinyjit.c" "$E/x86_64.c" "$E/embed.c"
		printf 'func f0\nadd 1\nend\nfunc main\nwait\nend\n' >busy.tiny
		for n in $(seq 40); do printf 'func f%d\ncall f%d\nvia f%d\nend\n' $n $((n-1)) $((n-1)); done >>busy.tiny
		printf 'func top\nwait\ncall f40\nend\n' >>busy.tiny`, command: "./tinyjit busy.tiny 1", StopPlan: atRandom},
	form("ranges", "array", "array.toml"),
	form("custom_abi", "custom_abi", "abi.toml"),
	form("second_stack", "second_stack", "heap.toml"),
	form("switched_stack", "switched_stack", "switched.toml"),
	{build: `cp "$T/descriptor/programs/activations.toml" .; gcc -O1 -g -o host "$T/descriptor/programs/host.c" "$T/descriptor/programs/activations.c"`,
		command: "./host", descriptor: "activations.toml", StopPlan: at("stop", 0), stops: 1},
	{build: `part descriptor/testdata/forms/shadow_interpreter toy.toml; gcc -O1 -g -o interpreter "$T/descriptor/programs/host.c" "$T/descriptor/programs/interpreter.c"`,
		command: "./interpreter", descriptor: "toy.toml", StopPlan: at("stop", 0), stops: 1},
}}

const (
	buildORC  = `gcc -o orc_host "$T/registered/programs/orc_host.c" $(llvm-config-14 --cflags --ldflags --libs); `
	emitChain = `clang-14 -O1 -fno-optimize-sibling-calls -S -emit-llvm "$T/registered/programs/chain.c" `
)

var onward = sampler.StopPlan{Steps: 3}

var registered = suite{[]string{"gcc", "clang-14", "llc-14", "llvm-config-14"}, []subject{
	{build: `gcc -o registrar "$T/registered/programs/registrar.c"`, command: "./registrar", StopPlan: at("leaf", 0), stops: 6},
	{build: buildORC + emitChain + "-g -fomit-frame-pointer", command: "./orc_host listener chain.ll 3", StopPlan: onward, stops: 4},
	{command: "env JITDUMPDIR=. ./orc_host jitdump chain.ll 3", StopPlan: onward, stops: 4, slow: true},
	{build: `for file in main.c inner.ll entry.ll; do part registered/testdata/jits/stackmaps $file; done
		for name in inner entry; do llc-14 -O2 -relocation-model=pic -filetype=obj $name.ll; done
		gcc -pie -o stackmaps main.c inner.o entry.o`, command: "./stackmaps", StopPlan: at("leaf", 0), stops: 1},
}}

var faulted = suite{[]string{"gcc"}, []subject{
	{build: `gcc -O2 -pthread -o crash "$T/why/programs/crash.c"`, command: "./crash write nested", StopPlan: at("abort", 0), stops: 1},
	{command: "./crash truncated info", StopPlan: at("abort", 0), stops: 1},
}}

var guessed = suite{[]string{"gcc", "clang-14", "llvm-config-14"}, []subject{
	{build: `part guess/testdata/stacks/traps traps.c; part guess/testdata/stacks/traps code.s; gcc -g -o traps traps.c code.s`, command: "./traps returns", StopPlan: at("stop", 0), stops: 1},
	{command: "./traps grows", StopPlan: at("stop", 0), stops: 1},
	{command: "./traps leaf", StopPlan: at("stop", 0), stops: 1},
	{command: "./traps hides", StopPlan: at("stop", 0), stops: 1},
	{build: buildORC + emitChain + "-fno-asynchronous-unwind-tables -fomit-frame-pointer",
		command: "./orc_host plain chain.ll", StopPlan: onward, stops: 4, slow: true},
}}
