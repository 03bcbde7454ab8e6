package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/jitframes/descriptor"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE",
		Short: "Check a frame descriptor",
		Long:  "Check a frame descriptor, and say where and why it is wrong.\n\nExit status: 0 if it is valid, otherwise 2.",
		Args:  needs("descriptor file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := descriptor.Load(args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: ok\n", report.Escape(args[0]))
			return err
		},
	}
}
