package cpython

import (
	"debug/elf"
	"encoding/hex"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// The commands for scripts whose programs use programs/oracle.py:
//
//	runpython [VAR=VALUE...] PROGRAM ARG...
//		Start gdb on an interpreter that finds modules in the script's folder and in programs.
//	pycheck [-everyway] [-mi] [RUNS]
//		Check the selected thread's whole stack. All of gdb's views agree; the Python calls, with
//		their arguments, equal the trace in "printed"; and they stand at the frames of the evaluation
//		loop, by the symbols of $PYTHON_ORIGINAL. -everyway also checks jitbt pid and a kernel core.
//		The frames are stdout.
//	pyreport REPORT
//		Check that the calls of the first thread in the JSON file REPORT equal the trace in "printed".
//
// RUNS names the calls, innermost first, and has "|" after those of each native frame of the loop.
// "|10" and "|11" are such a frame up to that version only, and "|init" in the builds that do not specialise
// the call of a class. "*" stands for anything. On 3.10 each call has a loop of its own, unless "+" follows it.
// A loop without calls must be written as "| |".
func init() {
	harness.Commands["runpython"] = runPython
	harness.Commands["pycheck"] = pyCheck
	harness.Commands["pyreport"] = func(s *harness.Script, args []string) {
		s.Usage(len(args) == 1, "pyreport REPORT")
		checkCalls(s, harness.ParseJSON(s, s.ReadFile(args[0]))[0].Frames)
	}
}

func runPython(s *harness.Script, args []string) {
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
	s.Usage(first >= 0, "runpython [VAR=VALUE...] PROGRAM ARG...")
	// These must not reach gdb's own Python.
	var settings []string
	for _, v := range append([]string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONPATH=" + s.MkAbs(".") + ":" + harness.ProgramsDir}, args[:first]...) {
		settings = append(settings, "-ex", "set environment "+v)
	}
	s.StartGDB(slices.Concat(settings, []string{"--args"}, args[first:]))
}

func pyCheck(s *harness.Script, args []string) {
	args, everyWay := harness.CutFlag(args, "-everyway")
	args, mi := harness.CutFlag(args, "-mi")
	s.Usage(len(args) <= 1, "pycheck [-everyway] [-mi] [RUNS]")
	stack, thread := s.GDB.AgreedStack(), s.GDB.ThreadID()
	frames := stack.Frames
	if !stack.Complete || stack.Stop != "" {
		s.Fatalf("the stack is cut short: %s", stack.Stop)
	}
	if root := frames[len(frames)-1]; !strings.Contains(root.Module, "libc.so") {
		s.GDB.CheckRoot(frames)
	}
	if mi {
		s.GDB.CheckMI(frames)
	}
	s.LastWhole = frames
	io.WriteString(s.Stdout(), harness.ListFrames(frames))
	checkCalls(s, frames)
	checkRuns(s, listRuns(s, frames), append(args, "")[0])
	if everyWay {
		harness.Commands["everyway"](s, []string{"-kernelcore"})
		report, _ := s.RunJitbt(0, []string{"core", harness.GcoreFile, "--values", "--json", "--thread", strconv.Itoa(thread)})
		checkCalls(s, harness.ParseJSON(s, report)[0].Frames)
	}
}

var printedArguments = regexp.MustCompile(`(?m)^\t\((.*)\)$`)

func checkCalls(s *harness.Script, frames []harness.Frame) {
	trace := s.ReadFile(harness.PrintedFile)
	harness.CheckTrace(s, "cpython", frames, trace)
	calls := harness.ScriptFrames(frames)
	for i, want := range printedArguments.FindAllStringSubmatch(trace, -1) {
		if diff := cmp.Diff(want[1], string(calls[i].Args)); diff != "" {
			s.Fatalf("the arguments of %v differ (-Python +jitbt):\n%s", calls[i], diff)
		}
	}
}

// listRuns writes the stack as RUNS does. It fails if a call stands anywhere but at the loop.
func listRuns(s *harness.Script, frames []harness.Frame) (words []string) {
	loop := loopCode(s)
	for _, f := range harness.FoldNativeInlines(frames) {
		inLoop := slices.ContainsFunc(loop, func(c harness.CodeRange) bool { return c.Start < f.PC && f.PC <= c.End })
		switch {
		case f.Internal, f.Script() && !inLoop:
			s.Fatalf("%v at %v is no call in the evaluation loop", f, f.PC)
		case f.Script():
			words = append(words, f.Function)
		case inLoop:
			words = append(words, "|")
		}
	}
	return words
}

func checkRuns(s *harness.Script, got []string, runs string) {
	minor, _ := strconv.Atoi(s.Getenv("PYTHON_MINOR"))
	optional := map[string]bool{"|10": minor == 10, "|11": minor <= 11, "|init": minor <= 12 || s.Getenv("PYTHON_ABI") == "3.13t"}
	isName := func(word string) bool { return !slices.Contains([]string{"", "|", "*", "+"}, word) }
	var pattern strings.Builder
	previous := ""
	for _, word := range strings.Fields(runs) {
		if hasLoop, depends := optional[word]; depends {
			if word = "|"; !hasLoop {
				continue
			}
		}
		if minor == 10 && isName(previous) && isName(word) {
			pattern.WriteString(`\| `)
		}
		if previous = word; word == "*" {
			pattern.WriteString(`(?:\S+ )*`)
		} else if word != "+" {
			pattern.WriteString(regexp.QuoteMeta(word) + " ")
		}
	}
	text := strings.Join(got, " ") + " "
	if runs != "" && !regexp.MustCompile("^"+pattern.String()+"$").MatchString(text) {
		s.Fatalf("the loops run\n\t%s\nbut should run\n\t%s", harness.Abridge(text), runs)
	}
	if bare := "| | "; strings.Contains("| "+text, bare) && !strings.Contains("| "+runs+" ", bare) {
		s.Fatalf("a frame of the loop has no calls: %s", harness.Abridge(text))
	}
}

const loopName = "_PyEval_EvalFrameDefault"

// loopCode returns where the process has the evaluation loop and the parts that the compiler split off.
func loopCode(s *harness.Script) (code []harness.CodeRange) {
	symbols := symbolsOf(s, s.Getenv("PYTHON_ORIGINAL"))
	whole := slices.IndexFunc(symbols, func(symbol elf.Symbol) bool { return symbol.Name == loopName })
	if whole < 0 {
		s.Fatalf("the original has no symbol %s", loopName)
	}
	// A program that hides the symbol is linked at a fixed address.
	var bias harness.Address
	if found := regexp.MustCompile(`0x\w+`).FindString(s.GDB.Run("info address " + loopName)); found != "" {
		bias = harness.ParseAddress(found) - harness.Address(symbols[whole].Value)
	}
	for _, symbol := range symbols {
		if name, _, _ := strings.Cut(symbol.Name, "."); name == loopName {
			start := bias + harness.Address(symbol.Value)
			code = append(code, harness.CodeRange{Start: start, End: start + harness.Address(symbol.Size)})
		}
	}
	return code
}

// symbolsOf reads a file's symbols, which Debian keeps in a debug file.
func symbolsOf(s *harness.Script, path string) []elf.Symbol {
	file, err := elf.Open(path)
	s.Check(err)
	defer file.Close()
	if note := file.Section(buildIDSection); file.Section(".symtab") == nil && note != nil {
		const noteHeader = 16
		data, err := note.Data()
		s.Check(err)
		id := hex.EncodeToString(data[noteHeader:])
		if debugFile := filepath.Join("/usr/lib/debug/.build-id", id[:2], id[2:]+".debug"); debugFile != path {
			return symbolsOf(s, debugFile)
		}
	}
	symbols, err := file.Symbols()
	s.Check(err)
	return symbols
}
