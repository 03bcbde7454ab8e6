package hotspot

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestJavaValues(t *testing.T)           { runValuesOnJDK(t, "17", "values") }
func TestVersionsJavaValues21(t *testing.T) { runValuesOnJDK(t, "21", "values", "modernvalues") }
func TestVersionsJavaValues25(t *testing.T) { runValuesOnJDK(t, "25", "values", "modernvalues") }

// The commands for scripts about values. $NAMED has programs/values as javac -g builds it, and $BARE as plain javac does.
//
//	javalocals [FLAG...] CLASS ARG...
//		Run a program until it blocks in Stop.now, and keep what jitbt pid --locals --green says in
//		the file "report". The class path is $NAMED, unless a flag gives another.
//	javagdb [FLAG...] CLASS ARG...
//		Start gdb on such a program, and run to its first write.
//	variables [-slots] [-moved] [-dropped] REPORT WANT
//		Check all the variables of the calls that WANT has a paragraph for. They must come in that order.
//		A paragraph starts with a function and its kind in brackets, and has a line NAME:SLOT = VALUE for
//		each variable. * stands for any text, and variables of the script are expanded. With -slots the
//		names are the slots'. With -moved an object may be unavailable, and with -dropped a zero may be
//		optimized out.
func init() {
	harness.Commands["javalocals"] = javaLocals
	harness.Commands["javagdb"] = javaGDB
	harness.Commands["variables"] = checkVariables
}

func runValuesOnJDK(t *testing.T, version string, topics ...string) {
	t.Parallel()
	home, built, dir := sampler.JDK(version), t.TempDir(), harness.Program("values")
	javac, named, bare := filepath.Join(home, "bin/javac"), filepath.Join(built, "named"), filepath.Join(built, "bare")
	skip.Without(t, javac, "gcc")
	sources, _ := filepath.Glob(filepath.Join(dir, "*.java"))
	compile := []string{javac, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-encoding", "UTF-8", "-XDstringConcat=inline"}
	for _, command := range [][]string{
		slices.Concat(compile, []string{"-g", "-d", named}, sources),
		slices.Concat(compile, []string{"-d", bare, filepath.Join(dir, "Variables.java"), filepath.Join(dir, "Stop.java")}),
		slices.Concat(compile, []string{"-parameters", "-d", bare, "-cp", bare, filepath.Join(dir, "Rebuilt.java")}),
		{"gcc", "-O2", "-shared", "-fPIC", "-I" + home + "/include", "-I" + home + "/include/linux",
			"-o", filepath.Join(built, "libvalues.so"), filepath.Join(dir, "values.c")},
	} {
		harness.MustRun(t, exec.Command(command[0], command[1:]...))
	}
	for _, topic := range topics {
		t.Run(topic, func(t *testing.T) {
			harness.Run(t, topic, "JDK="+home, "LIBRARIES="+built, "NAMED="+named, "BARE="+bare)
		})
	}
}

func valuesCommand(s *harness.Script, args ...string) []string {
	return slices.Concat([]string{s.Getenv("JDK") + "/bin/java", "-cp", s.Getenv("NAMED"), "-Djava.library.path=" + s.Getenv("LIBRARIES")},
		tourFlags, []string{
			"-XX:CompileCommand=exclude,Stop::*", "-XX:CompileCommand=dontinline,Stop::*", "-XX:CompileCommand=inline,Variables::inner",
			"-XX:+IgnoreUnrecognizedVMOptions", "-XX:-PrintWarnings", "-Xlog:disable",
		}, args)
}

func javaLocals(s *harness.Script, args []string) {
	harness.Commands["launch"](s, valuesCommand(s, append([]string{"-Dflood=true"}, args...)...))
	harness.Commands["asleep"](s, []string{"write"})
	report, _ := s.RunJitbt(0, []string{"pid", s.Getenv("PID"), "--locals", "--green", "--json"})
	s.Check(os.WriteFile(s.MkAbs("report"), []byte(report), 0o666))
}

func javaGDB(s *harness.Script, args []string) {
	s.StartGDB(append([]string{"MALLOC_ARENA_MAX=1", "--args"}, valuesCommand(s, args...)...))
	s.GDB.Run("handle SIGSEGV nostop noprint pass")
	s.RunToPrint(nil)
}

type reportedCall struct {
	Function, Kind string
	Inlined        bool
	Args, Locals   []struct{ Name, Value string }
}

func matches(pattern, text string) bool {
	return regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + `$`).MatchString(text)
}

func checkVariables(s *harness.Script, args []string) {
	args, slots := harness.CutFlag(args, "-slots")
	args, moved := harness.CutFlag(args, "-moved")
	args, dropped := harness.CutFlag(args, "-dropped")
	s.Usage(len(args) == 2, "variables [-slots] [-moved] [-dropped] REPORT WANT")
	type thread struct{ Frames []reportedCall }
	var report struct {
		Threads []thread
		Green   struct{ Threads []thread }
	}
	s.Check(json.Unmarshal([]byte(s.ReadFile(args[0])), &report))
	var calls []reportedCall
	for _, thread := range slices.Concat(report.Threads, report.Green.Threads) {
		calls = append(calls, thread.Frames...)
	}
	expanded := regexp.MustCompile(`\$\{\w+\}`).ReplaceAllStringFunc(s.ReadFile(args[1]), func(name string) string { return s.Getenv(name[2 : len(name)-1]) })
	for paragraph := range strings.SplitSeq(strings.TrimSpace(expanded), "\n\n") {
		lines := strings.Split(paragraph, "\n")
		function, kind, _ := strings.Cut(lines[0], " ")
		at := slices.IndexFunc(calls, func(call reportedCall) bool { return call.Function == function })
		if at < 0 {
			s.Fatalf("there is no further call of %s", function)
		}
		call := calls[at]
		if calls = calls[at+1:]; call.Inlined {
			call.Kind += ", inlined"
		}
		found, got := fmt.Sprintf("%+v", call), slices.Concat(call.Args, call.Locals)
		if !matches(kind, "["+call.Kind+"]") || len(got) != len(lines)-1 {
			s.Fatalf("got %s, want\n%s", found, paragraph)
		}
		for _, line := range lines[1:] {
			name, want, _ := strings.Cut(line, " = ")
			name, slot, hasSlot := strings.Cut(name, ":")
			if slots && hasSlot {
				name = "slot" + slot
			}
			excused := func(text string) bool {
				return moved && text == "<unavailable>" && strings.ContainsAny(want, `"{`) ||
					dropped && text == "<optimized out>" && slices.Contains([]string{"0", "0.0", "false", "null"}, want)
			}
			if !slices.ContainsFunc(got, func(v struct{ Name, Value string }) bool {
				return v.Name == name && (matches(want, v.Value) || excused(v.Value))
			}) {
				s.Fatalf("want %s = %s in %s", name, want, found)
			}
		}
	}
}
