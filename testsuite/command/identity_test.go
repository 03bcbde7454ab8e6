package command

import (
	"bytes"
	"debug/elf"
	"os"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// This topic adds:
//
//	relativepaths CORE DIR
//		Make the paths below DIR in a core's notes relative to it, as ".///name".

func TestIdentity(t *testing.T) { harness.Run(t, "identity") }

func init() { harness.Commands["relativepaths"] = relativePaths }

func relativePaths(s *harness.Script, args []string) {
	s.Usage(len(args) == 2, "relativepaths CORE DIR")
	asLong := "." + strings.Repeat("/", len(args[1])-1)
	data, err := os.ReadFile(s.MkAbs(args[0]))
	s.Check(err)
	core, err := elf.NewFile(bytes.NewReader(data))
	s.Check(err)
	for _, segment := range core.Progs {
		if segment.Type == elf.PT_NOTE {
			notes := data[segment.Off:][:segment.Filesz]
			copy(notes, bytes.ReplaceAll(notes, []byte(args[1]), []byte(asLong)))
		}
	}
	s.Check(os.WriteFile(s.MkAbs(args[0]), data, 0o600))
}
