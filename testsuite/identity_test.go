package testsuite

import (
	"bytes"
	"debug/elf"
	"os"
	"strings"
	"testing"
)

// This topic adds:
//
//	relativepaths CORE DIR
//		Make the paths below DIR in a core's notes relative to it, as ".///name".

func TestIdentity(t *testing.T) { runScripts(t, "identity") }

func init() { commands["relativepaths"] = (*script).relativePaths }

func (s *script) relativePaths(args []string) {
	s.usage(len(args) == 2, "relativepaths CORE DIR")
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
