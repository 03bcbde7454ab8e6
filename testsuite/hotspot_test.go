package testsuite

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func TestHotSpot(t *testing.T) { runScriptsOnJDK(t, "17", "hotspot") }

func TestGDBHotSpotNotice(t *testing.T) {
	require(t, sampler.JDK("17")+"/bin/java")
	runScripts(t, "hotspot_notice", "JDK="+sampler.JDK("17"))
}

func TestVersionsHotSpot21(t *testing.T) { runScriptsOnJDK(t, "21", "hotspot", "hotspot_modern") }
func TestVersionsHotSpot25(t *testing.T) { runScriptsOnJDK(t, "25", "hotspot", "hotspot_modern") }

// The commands for scripts that have a $JDK:
//
//	java [FLAG...] ACT...
//		Start gdb on programs/hotspot/Tour.java, and run to where the JVM is created.
//		What gdb says is stdout.
//	javathread NAME
//		Select the thread with this name.
//	javastack TOP
//		Check the selected thread's whole stack as stack does. The Java frames must equal
//		the JVM's own trace in "printed", and what lies above them the WANT file TOP.
//		The frames are stdout.
func init() {
	// programs/hotspot/Scene.java writes the JVM's traces in SpiderMonkey's form.
	dialects["hotspot"] = dialect{parseTrace: parseErrorStack}
	commands["java"] = (*script).java
	commands["javathread"] = (*script).javaThread
	commands["javastack"] = (*script).javaStack
}

var tourFlags = []string{
	// Tiers follow from counts.
	"-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::*Frame",
	// Traces leave nothing out.
	"-XX:+UnlockDiagnosticVMOptions", "-XX:+ShowHiddenFrames",
	// Cores are small, and nothing is left in the machine's temporary folder.
	"-Xmx32m", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m", "-XX:-UsePerfData",
	"--enable-preview", "--enable-native-access=ALL-UNNAMED",
}

// runScriptsOnJDK builds the tour once for all of its topics.
func runScriptsOnJDK(t *testing.T, version string, topics ...string) {
	t.Parallel()
	home, built, dir := sampler.JDK(version), t.TempDir(), filepath.Join(programsDir, "hotspot")
	javac := filepath.Join(home, "bin/javac")
	require(t, javac, "gcc")
	sources, _ := filepath.Glob(filepath.Join(dir, "*.java"))
	if slices.Contains(topics, "hotspot_modern") {
		modern, _ := filepath.Glob(filepath.Join(dir, "modern/*.java"))
		sources = append(sources, modern...)
	}
	for _, command := range [][]string{
		append([]string{javac, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-encoding", "UTF-8", "-XDstringConcat=inline",
			"--enable-preview", "-source", version, "-d", built}, sources...),
		{"gcc", "-O2", "-g", "-shared", "-fPIC", "-I" + home + "/include", "-I" + home + "/include/linux",
			"-o", filepath.Join(built, "libtour.so"), filepath.Join(dir, "tour.c")},
	} {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(cmd.Environ(), "LC_ALL=C.UTF-8") // a class's name is its file's
		mustRun(t, cmd)
	}
	for _, topic := range topics {
		t.Run(topic, func(t *testing.T) { runScripts(t, topic, "JDK="+home, "TOUR="+built) })
	}
}

func (s *script) java(args []string) {
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	s.usage(first >= 0, "java [FLAG...] ACT...")
	built := s.Getenv("TOUR")
	s.startGDB(slices.Concat([]string{"--args", s.Getenv("JDK") + "/bin/java", "-cp", built, "-Djava.library.path=" + built},
		tourFlags, args[:first], []string{"Tour"}, args[first:]))
	s.send([]string{"handle SIGSEGV nostop noprint pass", "set breakpoint pending on", "tbreak JNI_CreateJavaVM", "run"})
	// The stack is still all native, so gdb knows by itself where threads start.
	frames := s.gdb.backtrace("bt").Frames
	s.Setenv("THREAD_ROOT", frames[len(frames)-1].PC.String())
}

func (s *script) javaThread(args []string) {
	s.usage(len(args) == 1, "javathread NAME")
	s.gdb.run("thread " + s.gdb.expect("thread find ^"+args[0]+"$", `Thread (\d+) has`)[1])
}

func (s *script) javaStack(args []string) {
	s.usage(len(args) == 1, "javastack TOP")
	stack := s.gdb.agreedStack()
	frames := stack.Frames
	if root := frames[len(frames)-1].PC.String(); !stack.Complete || root != s.Getenv("THREAD_ROOT") {
		s.Fatalf("the stack ends at %s, not where threads start: %s", root, stack.Stop)
	}
	s.lastWhole = frames
	for i, f := range frames {
		fmt.Fprintln(s.Stdout(), f)
		if i > 0 && f.native() && frames[i-1].script() {
			s.Fatalf("%v calls %v with no stub between them", f, frames[i-1])
		}
	}
	checkShape(s, checkOuterTrace(s, "hotspot", frames, s.ReadFile(printedFile)), s.ReadFile(args[0]))
}
