// Package released pins what version 0.1.0 gave to programs and files that outlive it: the
// descriptor format, JSON format 1, the Go and C APIs, and jitbt_registry in a core.
//
// testdata/api-0.1.0.txt, and jitbt.h, exports.map and tinyjit.toml in programs, are copies
// from that release, as are the descriptors in the scripts. Never update them. The scripts
// pass with JITBT_BUILD set to a build of the release too.
package released

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The scripts have one command of their own:
//
//	fields [WANT...]
//		Check that stdout is one line of JSON in ASCII, and replace it with a line for each
//		value, such as threads.ID.frames.2.line=4. Strings keep their quotes. Each line of
//		the WANT files, with its variables expanded, must be among them.
func TestFirstRelease(t *testing.T) { harness.Run(t, "0.1.0") }

// Of the runtimes with green threads, only these JVMs give them names.
func TestVersionsFirstRelease(t *testing.T) {
	java := sampler.JDK("21") + "/bin/java"
	skip.Without(t, java)
	harness.Run(t, "0.1.0_java", "JAVA="+java)
}

func init() { harness.Commands["fields"] = fields }

func fields(s *harness.Script, wants []string) {
	text := strings.TrimSuffix(s.ReadFile("stdout"), "\n")
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\n' || r > unicode.MaxASCII }) {
		s.Fatalf("not one line of ASCII")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var report any
	s.Check(decoder.Decode(&report))

	var lines []string
	var list func(path string, value any)
	list = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				list(path+"."+key, value[key])
			}
		case []any:
			for i, element := range value {
				var key any = i
				if thread, ok := element.(map[string]any); ok && thread["id"] != nil {
					key = thread["id"]
				}
				list(fmt.Sprint(path, ".", key), element)
			}
		case string:
			lines = append(lines, fmt.Sprintf("%s=%q\n", path[1:], value))
		default:
			lines = append(lines, fmt.Sprintf("%s=%v\n", path[1:], value))
		}
	}
	list("", report)
	io.WriteString(s.Stdout(), strings.Join(lines, ""))
	for _, want := range wants {
		for line := range strings.Lines(os.Expand(s.ReadFile(want), s.Getenv)) {
			if !slices.Contains(lines, line) {
				s.Fatalf("the report lacks %s", line)
			}
		}
	}
}
