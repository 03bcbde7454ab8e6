package harness

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func init() {
	Commands["need"] = func(s *Script, tools []string) { skip.Without(s.T, tools...) }
	Commands["needroot"] = func(s *Script, _ []string) {
		if os.Geteuid() != 0 {
			skip.Unable(s.T, "only root can act as other users")
		}
	}
	Commands["needoverlay"] = func(s *Script, _ []string) {
		if os.Geteuid() != 0 || s.Exec(filepath.Join(sharedPrograms, "overlaid"), "true") != nil {
			skip.Unable(s.T, "the rest needs root, with mount namespaces and overlays")
		}
	}
}

// RequirePlugin skips unless gdb can load the plugin.
func RequirePlugin(t skip.T) {
	skip.Without(t, GDBPath, "gcc")
	if _, err := os.Stat(PluginPath); err != nil {
		skip.Missing(t, PluginPath+" (run make)")
	}
}

// CoreLimit returns the limit under which the kernel writes a core to the working folder.
func CoreLimit(t skip.T) *unix.Rlimit {
	var limit unix.Rlimit
	pattern, err := os.ReadFile("/proc/sys/kernel/core_pattern")
	if err := errors.Join(err, unix.Getrlimit(unix.RLIMIT_CORE, &limit)); err != nil {
		t.Fatal(err)
	}
	if limit.Max == 0 || !regexp.MustCompile(`^core[^/]*$`).Match(pattern) {
		skip.Unable(t, "this machine does not write cores to the working folder")
	}
	limit.Cur = limit.Max
	return &limit
}

// RequireNode returns the path of a node. Set-up cannot install 20 on a machine without micromamba.
func RequireNode(t *testing.T, major string) string {
	path := sampler.NodePath(major)
	if version, _ := exec.Command(path, "--version").Output(); !strings.HasPrefix(string(version), "v"+major+".") {
		if major == "20" {
			skip.Unable(t, "node 20 is missing")
		}
		skip.Missing(t, "node "+major)
	}
	return path
}
