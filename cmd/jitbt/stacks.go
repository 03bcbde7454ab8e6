package main

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/jitbt/jitbt/backtrace"
	"github.com/jitbt/jitbt/internal/object/debuginfod"
)

const exitHelp = `Exit status: 0 if every stack is complete, 1 if some stack is cut short,
2 if nothing could be read.`

// stackFlags are what the pid and core commands share.
type stackFlags struct {
	options                   backtrace.Options
	json, script, full, brief bool
}

func pidCommand() *cobra.Command {
	var flags stackFlags
	var samples sampleFlags
	cmd := &cobra.Command{
		Use:   "pid PID",
		Short: "Print the stacks of a running process",
		Long:  "Print the stacks of a running process, without disturbing its system calls.\n\n" + exitHelp + "\n\n" + samplesHelp,
		Args:  needs("process id"),
		RunE: func(cmd *cobra.Command, args []string) error {
			pid, err := strconv.ParseInt(args[0], 10, 32)
			if err != nil || pid <= 0 {
				return usageError(cmd, fmt.Sprintf("%q is not a process id", args[0]))
			}
			if samples.wanted(cmd) {
				return samples.show(cmd, &flags, int(pid))
			}
			return flags.show(cmd, func(options backtrace.Options) (*backtrace.Report, error) {
				return backtrace.ReadProcess(int(pid), options)
			})
		},
	}
	flags.addTo(cmd)
	samples.addTo(cmd)
	cmd.Flags().BoolVar(&flags.options.Interrupt, "interrupt", false, "stop even the threads whose system call may then fail or return early")
	return cmd
}

func coreCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "core CORE",
		Short: "Print the stacks in a core file",
		Long:  "Print the stacks in a core file, which may be compressed with zstd, xz, lz4 or gzip.\nIf CORE is -, it is read from standard input.\n\n" + exitHelp,
		Args:  needs("core file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.show(cmd, func(options backtrace.Options) (*backtrace.Report, error) {
				if args[0] != "-" {
					return backtrace.ReadCore(args[0], options)
				}
				if file, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
					return nil, usageError(cmd, "standard input is a terminal, not a core")
				}
				return backtrace.ReadCoreFrom(cmd.InOrStdin(), options)
			})
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&flags.options.Exe, "exe", "", "the executable `FILE`, if it is not where the core says")
	cmd.Flags().StringVar(&flags.options.Sysroot, "sysroot", "", "look for libraries and debug files under `DIR`")
	cmd.Flags().StringArrayVar(&flags.options.Search, "search", nil, "find files and debug files by build id anywhere below `DIR`; may be repeated")
	return cmd
}

func (f *stackFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&f.brief, "brief", false, "print the threads that matter first and in short, and a line for each other")
	cmd.Flags().BoolVar(&f.script, "script", false, "print only script frames")
	cmd.Flags().BoolVar(&f.options.Green, "green", false, "also print the threads that a runtime schedules itself, such as Haskell's")
	cmd.Flags().BoolVar(&f.options.Values, "values", false, "show what strings hold, which may be passwords")
	cmd.Flags().BoolVar(&f.options.Locals, "locals", false, "also print script frames' local variables, and one level of fields; implies --values")
	cmd.Flags().BoolVar(&f.full, "full", false, "do not fold recursions or group equal threads")
	cmd.Flags().StringArrayVar(&f.options.Descriptors, "descriptor", nil, "unwind the frames that `FILE` describes; may be repeated")
	cmd.Flags().StringArrayVar(&f.options.PerfMaps, "perf-map", nil, "name generated code from the perf map `FILE`")
	cmd.Flags().StringArrayVar(&f.options.Jitdumps, "jitdump", nil, "name generated code from the jitdump `FILE`")
	cmd.Flags().BoolVar(&f.options.NoGuess, "no-guess", false, "stop at generated code that nothing describes")
	cmd.Flags().IntVar(&f.options.Thread, "thread", 0, "print only the thread with this `ID`, as the kernel numbers it")
}

func (f *stackFlags) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("thread") && f.options.Thread <= 0 {
		return usageError(cmd, fmt.Sprintf("%d is not a thread id", f.options.Thread))
	}
	for _, other := range []string{"json", "full", "locals", "collapsed"} {
		if on, _ := cmd.Flags().GetBool(other); on && f.brief {
			return usageError(cmd, "--brief leaves things out, and does not go with --"+other)
		}
	}
	return nil
}

// watch completes the options, and returns the line on which slow jobs will show.
func (f *stackFlags) watch(stderr io.Writer) *progressLine {
	progress := newProgressLine(stderr)
	f.options.DebugServers, f.options.Progress = debuginfod.ServersFromEnvironment(), progress.update
	return progress
}

func (f *stackFlags) format(stdout io.Writer) backtrace.Format {
	return backtrace.Format{ScriptOnly: f.script, Fold: !f.full, Brief: f.brief, Colour: isTerminal(stdout) && os.Getenv("NO_COLOR") == ""}
}

func (f *stackFlags) show(cmd *cobra.Command, read func(backtrace.Options) (*backtrace.Report, error)) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	progress := f.watch(stderr)
	stacks, err := read(f.options)
	progress.clear()
	if err != nil {
		return err
	}
	for _, warning := range stacks.Warnings() {
		complain(stderr, "warning: "+warning)
	}

	write := stacks.WriteText
	if f.json {
		write = stacks.WriteJSON
	}
	if err := write(stdout, f.format(stdout)); err != nil {
		return err
	}
	if !stacks.Complete() {
		return errCutShort
	}
	return nil
}
