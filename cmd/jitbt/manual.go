package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// environment is what the manual says of variables, which no command defines.
var environment = []struct{ name, meaning string }{
	{"DEBUGINFOD_IMA_CERT_PATH", "Folders of certificates, to verify the files of servers that follow ima:enforcing."},
	{"DEBUGINFOD_URLS", "Servers to ask for debug files, and a core's executable and libraries, that this machine lacks. Without it no network is used."},
	{"JITBT_AUTOLOAD", "If 0, gdb does not load the plugin of the Debian package by itself."},
	{"NO_COLOR", "Turns off colour, which only a terminal gets."},
	{"TMPDIR", "Where a compressed core is unpacked, and one from a pipe is kept."},
}

// manualCommand is for the build, which makes the man page with it.
func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manual",
		Short:  "Print the man page",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), manual(cmd.Root()))
			return err
		},
	}
}

// manual is one page for all commands. cobra's generator makes a page for each, and
// would link a Markdown parser into the command.
func manual(root *cobra.Command) string {
	var page strings.Builder
	add := func(format string, texts ...any) {
		for i, text := range texts {
			texts[i] = roff(text.(string))
		}
		fmt.Fprintf(&page, format+"\n", texts...)
	}
	add(".TH JITBT 1 \"\" \"jitbt %s\"\n.nh\n.ad l", root.Version)
	add(".SH NAME\njitbt \\- %s", root.Short)
	add(".SH SYNOPSIS\n.B jitbt\n.I COMMAND\n.RI [ ARGUMENT ...]")
	add(".SH DESCRIPTION\n%s", root.Long)
	add(".SH COMMANDS")
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		add(".SS %s", cmd.UseLine())
		if cmd.Long != "" {
			add("%s", cmd.Long)
		} else {
			add("%s.", cmd.Short)
		}
		for _, sub := range cmd.Commands() {
			add(".TP\n.B %s\n%s", sub.Name(), sub.Short)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			names := "--" + flag.Name
			if flag.Shorthand != "" {
				names = "-" + flag.Shorthand + ", " + names
			}
			placeholder, usage := pflag.UnquoteUsage(flag)
			add(".TP\n\\fB%s\\fI %s\\fR\n%s", names, placeholder, usage)
		})
	}
	add(".SH ENVIRONMENT")
	for _, variable := range environment {
		add(".TP\n.B %s\n%s", variable.name, variable.meaning)
	}
	add(".SH EXAMPLES\n.EX\n%s\n.EE", root.Example)
	add(".SH SEE ALSO\n.BR gdb (1),\n.BR core (5).\n.PP\nThe full manual is in\n.I share/doc/jitbt\nunder the prefix that holds\n.IR bin/jitbt .")
	return page.String()
}

// roff keeps text from being read as requests or set as typography.
var roff = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n\n", "\n.PP\n\\&", "\n", "\n\\&").Replace
