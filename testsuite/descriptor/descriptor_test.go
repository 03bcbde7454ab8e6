// Package descriptor tests frames that a descriptor describes.
package descriptor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The scripts in testdata/forms try each form that a descriptor can take. They
// have one command of their own:
//
//	windowstext FROM TO
//		Copy a file, adding a byte-order mark, CRLF line ends and blank lines.
func TestGDBDescriptor(t *testing.T) {
	harness.Run(t, "forms")
}

// These test examples/tinyjit, which is $EXAMPLE. $DEMO is the script behind make demo.
func TestGDBExample(t *testing.T) {
	harness.Run(t, "example", "EXAMPLE="+filepath.Join(harness.Root, "examples/tinyjit"), "DEMO="+filepath.Join(harness.Root, "scripts/demo"))
}

func init() { harness.Commands["windowstext"] = windowsText }

func windowsText(s *harness.Script, args []string) {
	s.Usage(len(args) == 2, "windowstext FROM TO")
	text := "\ufeff" + strings.ReplaceAll(s.ReadFile(args[0]), "\n", "\r\n\r\n")
	s.Check(os.WriteFile(s.MkAbs(args[1]), []byte(text), 0o644))
}
