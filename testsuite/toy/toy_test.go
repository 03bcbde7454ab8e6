// Package toy follows docs/adding-a-runtime.md: it builds jitbt with the one line that adds examples/toyvm.
package toy

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestToy(t *testing.T) {
	harness.RequirePlugin(t)
	build, list := harness.ScratchDir, filepath.Join(harness.Root, "internal/engine/detect.go")
	source, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	added := strings.NewReplacer("import (\n", "import (\n\"github.com/jitbt/jitbt/examples/toyvm/toy\"\n",
		"[]unwind.Detector{\n", "[]unwind.Detector{\ntoy.Detector,\n").Replace(string(source))
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{list: filepath.Join(build, "detect.go")}})
	for name, text := range map[string]string{"detect.go": added, "overlay.json": string(overlay)} {
		if err := os.WriteFile(filepath.Join(build, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("make", "-C", harness.Root, "BUILD="+build)
	cmd.Env = append(os.Environ(), "MAKEFLAGS=", "GOFLAGS=-overlay="+filepath.Join(build, "overlay.json"))
	harness.MustRun(t, cmd)
	harness.PluginPath, harness.CommandPath = filepath.Join(build, "jitbt-gdb.py"), filepath.Join(build, "jitbt")
	harness.Run(t, "stacks", "TOYVM="+filepath.Join(harness.Root, "examples/toyvm/toyvm.c"))
}

// The page promises this much, for the runtime's package and the interpreter together.
func TestToyIsSmall(t *testing.T) {
	lines := 0
	for _, name := range []string{"toyvm.c", "toy/toy.go"} {
		text, err := os.ReadFile(filepath.Join(harness.Root, "examples/toyvm", name))
		if err != nil {
			t.Fatal(err)
		}
		lines += strings.Count(string(text), "\n")
	}
	if lines >= 200 {
		t.Errorf("the example has %d lines", lines)
	}
}
