package testsuite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The scripts in testdata/descriptor try each form that a descriptor can take. They
// see $FORMS, the folder of their programs, and have one command of their own:
//
//	windowstext FROM TO
//		Copy a file, adding a byte-order mark, CRLF line ends and blank lines.
func TestGDBDescriptor(t *testing.T) {
	runScripts(t, "descriptor", "FORMS="+filepath.Join(programsDir, "forms"))
}

func init() { commands["windowstext"] = (*script).windowsText }

func (s *script) windowsText(args []string) {
	s.usage(len(args) == 2, "windowstext FROM TO")
	text := "\ufeff" + strings.ReplaceAll(s.ReadFile(args[0]), "\n", "\r\n\r\n")
	s.Check(os.WriteFile(s.MkAbs(args[1]), []byte(text), 0o644))
}
