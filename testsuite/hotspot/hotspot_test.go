// Package hotspot tests stacks through the JVM.
package hotspot

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestHotSpot(t *testing.T) { runScriptsOnJDK(t, "17", "stacks") }

func TestGDBHotSpotNotice(t *testing.T) {
	skip.Without(t, sampler.JDK("17")+"/bin/java")
	harness.Run(t, "notice", "JDK="+sampler.JDK("17"))
}

func TestVersionsHotSpot21(t *testing.T) { runScriptsOnJDK(t, "21", "stacks", "modern") }
func TestVersionsHotSpot25(t *testing.T) { runScriptsOnJDK(t, "25", "stacks", "modern") }

func TestGapHotSpot(t *testing.T)           { runScriptsOnJDK(t, "17", "gap") }
func TestVersionsGapHotSpot21(t *testing.T) { runScriptsOnJDK(t, "21", "gap") }
func TestVersionsGapHotSpot25(t *testing.T) { runScriptsOnJDK(t, "25", "gap") }

// The commands for scripts that have a $JDK:
//
//	java [FLAG...] ACT...
//		Start gdb on programs/Tour.java, and run to where the JVM is created.
//		What gdb says is stdout.
//	javathread NAME
//		Select the thread with this name.
//	javastack TOP
//		Check the selected thread's whole stack as stack does. The Java frames must equal
//		the JVM's own trace in "printed", and what lies above them the WANT file TOP.
//		The frames are stdout.
func init() {
	harness.Dialects["hotspot"] = harness.Dialect{Entry: "call stub"}
	harness.Commands["java"] = java
	harness.Commands["javathread"] = javaThread
	harness.Commands["javastack"] = javaStack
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
	home, built, dir := sampler.JDK(version), t.TempDir(), harness.ProgramsDir
	javac := filepath.Join(home, "bin/javac")
	skip.Without(t, javac, "gcc")
	sources, _ := filepath.Glob(filepath.Join(dir, "*.java"))
	if slices.Contains(topics, "modern") {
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
		harness.MustRun(t, cmd)
	}
	for _, topic := range topics {
		t.Run(topic, func(t *testing.T) { harness.Run(t, topic, "JDK="+home, "TOUR="+built) })
	}
}

func java(s *harness.Script, args []string) {
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	s.Usage(first >= 0, "java [FLAG...] ACT...")
	built := s.Getenv("TOUR")
	s.StartGDB(slices.Concat([]string{"--args", s.Getenv("JDK") + "/bin/java", "-cp", built, "-Djava.library.path=" + built},
		tourFlags, args[:first], []string{"Tour"}, args[first:]))
	s.Send([]string{"handle SIGSEGV nostop noprint pass", "set breakpoint pending on", "tbreak JNI_CreateJavaVM", "run"})
	// The stack is still all native, so gdb knows by itself where threads start.
	frames := s.GDB.Backtrace("bt").Frames
	s.Setenv("THREAD_ROOT", frames[len(frames)-1].PC.String())
}

func javaThread(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "javathread NAME")
	s.GDB.Run("thread " + s.GDB.Expect("thread find ^"+args[0]+"$", `Thread (\d+) has`)[1])
}

func javaStack(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "javastack TOP")
	stack := s.GDB.AgreedStack()
	frames := stack.Frames
	if root := frames[len(frames)-1].PC.String(); !stack.Complete || root != s.Getenv("THREAD_ROOT") {
		s.Fatalf("the stack ends at %s, not where threads start: %s", root, stack.Stop)
	}
	s.LastWhole = frames
	for i, f := range frames {
		fmt.Fprintln(s.Stdout(), f)
		if i > 0 && f.Native() && frames[i-1].Script() {
			s.Fatalf("%v calls %v with no stub between them", f, frames[i-1])
		}
	}
	harness.CheckShape(s, harness.CheckOuterTrace(s, "hotspot", frames, s.ReadFile(harness.PrintedFile)), s.ReadFile(args[0]))
}
