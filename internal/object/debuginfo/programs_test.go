package debuginfo

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/testsuite/skip"
)

func run(t testing.TB, input, tool string, args ...string) []byte {
	t.Helper()
	skip.Without(t, tool)
	var stderr strings.Builder
	cmd := exec.Command(tool, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}

// build compiles the program in testdata with a compiler and its flags.
func build(t testing.TB, command string, inputs ...string) string {
	t.Helper()
	if inputs == nil {
		inputs = []string{"testdata/shapes.cc", "testdata/main.cc", "testdata/spin.S"}
	}
	path := filepath.Join(t.TempDir(), "program")
	words := append(strings.Fields(command), "-ffunction-sections", "-Wl,--gc-sections", "-o", path)
	run(t, "", words[0], append(words[1:], inputs...)...)
	return path
}

func openELF(t testing.TB, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

type sectionMap map[string][]byte

// prefix gives no more than it is asked for, to catch a reader that asks for too little.
func (m sectionMap) prefix(name string, size int) []byte { return m[name][:min(size, len(m[name]))] }

func debugSections(t testing.TB, path string) sectionMap {
	t.Helper()
	sections := sectionMap{}
	for _, section := range openELF(t, path).Sections {
		if strings.HasPrefix(section.Name, ".debug_") {
			data, err := section.Data()
			if err != nil {
				t.Fatal(err)
			}
			sections[section.Name] = data
		}
	}
	return sections
}

func textAddresses(t testing.TB, path string) (addrs []uint64) {
	text := openELF(t, path).Section(".text")
	for offset := range text.Size {
		addrs = append(addrs, text.Addr+offset)
	}
	return addrs
}

// libcDebugFile finds what libc6-dbg installs.
func libcDebugFile(t testing.TB) string {
	t.Helper()
	const noteHeaderSize = 16
	libc := strings.TrimSpace(string(run(t, "", "gcc", "-print-file-name=libc.so.6")))
	note, err := openELF(t, libc).Section(".note.gnu.build-id").Data()
	if err != nil {
		t.Fatal(err)
	}
	id := note[noteHeaderSize:]
	path := fmt.Sprintf("/usr/lib/debug/.build-id/%x/%x.debug", id[:1], id[1:])
	if _, err := os.Stat(path); err != nil {
		skip.Missing(t, err)
	}
	return path
}
