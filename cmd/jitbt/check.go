package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/descriptor"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE",
		Short: "Check a frame descriptor",
		Long:  "Check a frame descriptor, and say where and why it is wrong.\n\nExit status: 0 if it is valid, otherwise 2.",
		Args:  needs("descriptor file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := descriptor.Load(args[0])
			if err != nil {
				return err
			}
			verdict := "ok"
			if loaded.Fits(target.Host) != nil {
				verdict += ", but only for " + loaded.Scope()
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", report.Escape(args[0]), verdict)
			return err
		},
	}
}
