package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
)

const pluginScript = "jitbt-gdb.py"

func gdbCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gdb [GDB ARGUMENTS...]",
		Short: "Run gdb with the plugin loaded",
		Long: `Run gdb with the plugin loaded, so that plain bt shows the whole stack.
In gdb, "help jitbt" lists what else the plugin offers.

To load it in any gdb, or from ~/.gdbinit: source PREFIX/lib/jitbt/jitbt-gdb.py`,
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completers["FILE"],
		RunE:                  func(_ *cobra.Command, args []string) error { return execGDB(args) },
	}
}

// execGDB becomes gdb, so that signals, the terminal and the exit status are its own.
func execGDB(args []string) error {
	// The kernel has already followed any links to the executable.
	self, err := os.Executable()
	if err != nil {
		return err
	}
	plugin, err := findPlugin(filepath.Dir(self))
	if err != nil {
		return err
	}
	gdb, err := exec.LookPath("gdb")
	if err != nil {
		return errors.New("gdb is not on the PATH; install it, or use 'jitbt pid' or 'jitbt core', which need none")
	}
	// -ix takes a file name, not a command, and acts before a core is loaded
	// and before any -ex or -x.
	err = syscall.Exec(gdb, append([]string{gdb, "-ix", plugin}, args...), os.Environ())
	return fmt.Errorf("cannot run %s: %w", gdb, err)
}

func findPlugin(binDir string) (string, error) {
	libDir := filepath.Join(binDir, "..", "lib", "jitbt")
	for _, dir := range []string{binDir, libDir} {
		plugin := filepath.Join(dir, pluginScript)
		if _, err := os.Stat(plugin); err == nil {
			return plugin, nil
		}
	}
	return "", fmt.Errorf("the gdb plugin is missing: no %s in %s or %s", pluginScript, binDir, libDir)
}
