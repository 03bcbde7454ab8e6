package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestCompletion(t *testing.T) {
	sleep := exec.Command("sleep", "600")
	if err := sleep.Start(); err != nil {
		t.Fatal(err)
	}
	defer sleep.Wait()
	defer sleep.Process.Kill()
	pid := strconv.Itoa(sleep.Process.Pid)

	const files, folders, nothing = cobra.ShellCompDirectiveDefault, cobra.ShellCompDirectiveFilterDirs, cobra.ShellCompDirectiveNoFileComp
	for _, c := range []struct {
		typed, offer string
		besides      cobra.ShellCompDirective
	}{
		{"pid " + pid, pid + "\t", nothing},
		{"pid " + pid + " --thread ", pid + "\t", nothing},
		{"pid " + pid + " ", "", nothing},
		{"core " + pid + " --thread ", "", nothing},
		{"core ", "", files},
		{"core --sysroot ", "", folders},
		{"check ", "", files},
		{"symbolize -e ", "", files},
		{"symbolize ", "", nothing},
	} {
		stdout, _, _ := jitbt("", strings.Split(cobra.ShellCompRequestCmd+" "+c.typed, " ")...)
		offers, found := strings.CutSuffix(stdout, fmt.Sprintf(":%d\n", c.besides))
		if !found || !strings.Contains(offers, c.offer) || c.offer == "" && offers != "" {
			t.Errorf("%q: got %q, want %q and directive %d", c.typed, stdout, c.offer, c.besides)
		}
	}
}

func TestEveryFlagCompletesAndIsInTheManual(t *testing.T) {
	page, _, _ := jitbt("", "manual")
	for _, cmd := range rootCommand().Commands() {
		_, section, found := strings.Cut(page, ".SS jitbt "+cmd.Name())
		if found == cmd.Hidden {
			t.Errorf("%s: in the manual: %v, hidden: %v", cmd.Name(), found, cmd.Hidden)
		}
		section, _, _ = strings.Cut(section, "\n.S")
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(section, roff("--"+flag.Name)) {
				t.Errorf("the manual lacks %s --%s", cmd.Name(), flag.Name)
			}
			if _, completes := cmd.GetFlagCompletionFunc(flag.Name); !completes && flag.NoOptDefVal == "" {
				t.Errorf("the usage of %s --%s has no placeholder that completers knows", cmd.Name(), flag.Name)
			}
		})
	}
}
