package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/jitbt/jitbt/backtrace"
)

const samplesHelp = `With --samples it looks about 100 times a second, and prints one tree of the running
threads' calls with their shares. Ctrl-C prints what it has by then. The exit status
is 1 only if over a tenth of the samples are cut short or were not read.`

// sampleFlags are those of "pid --samples".
type sampleFlags struct {
	looks     int
	collapsed bool
}

func (s *sampleFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().IntVar(&s.looks, "samples", 0, "look `N` times, and merge the stacks of the running threads")
	cmd.Flags().BoolVar(&s.collapsed, "collapsed", false, "print the samples as the lines that flame-graph tools read")
}

func (s *sampleFlags) wanted(cmd *cobra.Command) bool {
	return cmd.Flags().Changed("samples") || s.collapsed
}

func (s *sampleFlags) check(cmd *cobra.Command, f *stackFlags) error {
	switch {
	case !cmd.Flags().Changed("samples"):
		return usageError(cmd, "--collapsed needs --samples N")
	case s.looks < 1 || s.looks > backtrace.MaxLooks:
		return usageError(cmd, fmt.Sprintf("--samples takes a number from 1 to %d, not %d", backtrace.MaxLooks, s.looks))
	case s.collapsed && f.json:
		return usageError(cmd, "--collapsed and --json are two formats; choose one")
	case f.options.Locals:
		return usageError(cmd, "--samples merges calls, and cannot show --locals")
	case f.options.Green:
		return usageError(cmd, "--samples takes no --green: a green thread that runs is in its OS thread's samples")
	}
	return f.check(cmd)
}

func (s *sampleFlags) show(cmd *cobra.Command, f *stackFlags, pid int) error {
	if err := s.check(cmd, f); err != nil {
		return err
	}
	// A second signal ends the program, in case the naming is slow.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	stderr := cmd.ErrOrStderr()
	progress := f.watch(stderr)
	profile, err := backtrace.SampleProcess(ctx, pid, s.looks, f.options)
	progress.clear()
	if err != nil {
		return err
	}
	all, partial := 0, 0
	for stack, count := range profile.Stacks() {
		if all += count; stack.Stop != "" {
			partial += count
		}
	}
	warnings, write := profile.Warnings(), profile.WriteText
	if f.json {
		write = profile.WriteJSON
	} else if s.collapsed {
		write = profile.WriteCollapsed
	}
	mostlyWhole := 10*partial <= all
	if s.collapsed && all == 0 {
		warnings = append(warnings, "nothing ran: every look found the threads idle")
	} else if s.collapsed && !mostlyWhole {
		warnings = append(warnings, fmt.Sprintf("%d of %d samples are cut short or were not read; a run without --collapsed says why", partial, all))
	}
	for _, warning := range warnings {
		complain(stderr, "warning: "+warning)
	}
	if err := write(cmd.OutOrStdout(), f.format(cmd.OutOrStdout())); err != nil || mostlyWhole {
		return err
	}
	return errCutShort
}
