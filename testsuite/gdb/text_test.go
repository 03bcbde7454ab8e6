package gdb

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// The scripts in testdata/text give every kind of name the text $ODD, which ends up
// escaped as the pattern $SHOWN says. Û is there for its second byte, a control in Latin-1.
// They have commands of their own:
//
//	insertodd FILE
//		Replace each oddPlaceholder in a file with $ODD.
//	printable [-ascii] [-json]
//		Require stdout and stderr to be printable lines, none of them forged.
func TestGDBText(t *testing.T) {
	harness.Run(t, "text", "ODD="+odd, `SHOWN=\\x1b\[2J\\x7f\\n#99 \\r"%s%n\\u009b\\u202e\\u2028\\xff(Û|\\xdb)`)
}

const odd = "\x1b[2J\x7f\n#99 \r\"%s%n\u009b\u202e\u2028\xffÛ"

var oddPlaceholder = "ODD" + strings.Repeat("_", len(odd)-len("ODD"))

func init() {
	harness.Commands["insertodd"] = insertOdd
	harness.Commands["printable"] = printable
}

func insertOdd(s *harness.Script, args []string) {
	s.Usage(len(args) == 1, "insertodd FILE")
	contents := bytes.ReplaceAll([]byte(s.ReadFile(args[0])), []byte(oddPlaceholder), []byte(odd))
	s.Check(os.WriteFile(s.MkAbs(args[0]), contents, 0o700))
}

func printable(s *harness.Script, args []string) {
	args, ascii := harness.CutFlag(args, "-ascii")
	_, isJSON := harness.CutFlag(args, "-json")
	stdout, stderr := s.ReadFile("stdout"), s.ReadFile("stderr")
	harmful := func(r rune) bool {
		return r != '\n' && r != '\t' && !unicode.IsPrint(r) || ascii && r > unicode.MaxASCII
	}
	if text := stdout + stderr; !utf8.ValidString(text) || strings.ContainsFunc(text, harmful) || strings.Contains(text, "\n#99") {
		s.Fatalf("not printable: %+q", text)
	}
	if isJSON && !json.Valid([]byte(stdout)) {
		s.Fatalf("not JSON: %s", stdout)
	}
}
