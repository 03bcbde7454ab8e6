// Jitbt prints the stacks of a process or a core, with native and script frames
// interleaved. docs/command.md is its manual.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
)

const (
	exitOK       = 0
	exitCutShort = 1
	exitFailed   = 2
)

// errCutShort sets the exit status, after the output has said why.
var errCutShort = errors.New("a stack is cut short")

func main() {
	postponeCollection()
	limits.PaceCollector()
	// A closed standard output needs no care: Go ends by SIGPIPE, quietly.
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// postponeCollection puts off the first garbage collection until the heap has
// 48 MB, which most runs never reach. After it the usual pace returns.
func postponeCollection() {
	const percentOf4MB = 1200
	usual := debug.SetGCPercent(percentOf4MB)
	garbage := new(*byte)
	runtime.AddCleanup(garbage, func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := engine.Guard(root.Execute); {
	case err == nil:
		return exitOK
	case errors.Is(err, errCutShort):
		return exitCutShort
	default:
		complain(stderr, err.Error())
		return exitFailed
	}
}

// complain writes one line, whatever the target put into the message.
func complain(stderr io.Writer, message string) {
	fmt.Fprintf(stderr, "jitbt: %s\n", report.Escape(message))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "jitbt",
		Short: "Print whole stacks of programs that hold a JIT, native and script frames interleaved",
		Long: `Print whole stacks of programs that hold a JIT, native and script frames interleaved,
with names and lines. It works on stock, stripped binaries, with no runtime flags,
live or from a core. What is unknown is said, and a short stack says why it stops.
It knows CPython, V8, SpiderMonkey, HotSpot, .NET, Go, BEAM and GHC.`,
		Example: `  jitbt pid 4711
  jitbt pid 4711 --samples 500
  jitbt core core.4711 --brief
  jitbt core core.4711 --json
  jitbt gdb --args node app.js`,
		Version:       engine.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          cobra.ArbitraryArgs,
		RunE:          noSuchCommand,

		SuggestionsMinimumDistance: 2,
	}
	root.SetVersionTemplate("jitbt {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	cobra.EnableCommandSorting = false // the help and the man page lead with what most people want
	root.AddCommand(pidCommand(), coreCommand(), symbolizeCommand(), checkCommand(), gdbCommand(), versionCommand(), manualCommand())
	for _, cmd := range root.Commands() {
		addCompletion(cmd)
	}
	return root
}

func noSuchCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usageError(root, "a command is needed, such as pid or core")
	}
	problem := fmt.Sprintf("unknown command %q", args[0])
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		problem += ", perhaps for " + strings.Join(near, " or ")
	}
	return usageError(root, problem)
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s; see '%s --help'", problem, cmd.CommandPath())
}

// needs accepts exactly one argument, which the error calls what.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return usageError(cmd, fmt.Sprintf("%s needs one %s, and got %d arguments", cmd.Name(), what, len(args)))
		}
		return nil
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Println("jitbt", engine.Version) },
	}
}
