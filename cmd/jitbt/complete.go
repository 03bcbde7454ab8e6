package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jitbt/jitbt/internal/report"
)

// completers offer values for the placeholders in commands' and flags' usage.
var completers = map[string]cobra.CompletionFunc{
	"FILE": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	"CORE": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault),
	"DIR":  cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	"PID":  completeProcess,
	"ID":   completeThread,
	"N":    cobra.NoFileCompletions,
}

// addCompletion has the shell complete a command's argument and flags as their usage names them.
func addCompletion(cmd *cobra.Command) {
	_, argument, _ := strings.Cut(cmd.Use, " ")
	if complete := completers[argument]; complete != nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return complete(cmd, args, typed)
		}
	} else if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if placeholder, _ := pflag.UnquoteUsage(flag); completers[placeholder] != nil {
			cmd.RegisterFlagCompletionFunc(flag.Name, completers[placeholder])
		}
	})
}

func completeProcess(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return tasksIn("/proc", typed), cobra.ShellCompDirectiveNoFileComp
}

func completeThread(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if cmd.Name() != "pid" || len(args) != 1 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return tasksIn("/proc/"+args[0]+"/task", typed), cobra.ShellCompDirectiveNoFileComp
}

// tasksIn lists the ids in a folder of /proc that start with typed, each with its name.
func tasksIn(folder, typed string) (tasks []cobra.Completion) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil || id == os.Getpid() || !strings.HasPrefix(entry.Name(), typed) {
			continue
		}
		// This fails for the kernel's threads, and for other users' processes.
		if _, err := os.Readlink(fmt.Sprintf("%s/%d/exe", folder, id)); err != nil {
			continue
		}
		name, _ := os.ReadFile(fmt.Sprintf("%s/%d/comm", folder, id))
		tasks = append(tasks, cobra.CompletionWithDesc(entry.Name(), report.Escape(strings.TrimSuffix(string(name), "\n"))))
	}
	return tasks
}
