package registered

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/gdbjit"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// loadedObject compiles a function, and gives its sections addresses as a JIT would.
func loadedObject(t testing.TB) []byte {
	path := filepath.Join(t.TempDir(), "traced.o")
	gcc := exec.Command("gcc", "-g", "-c", "-o", path, "-xc", "-")
	gcc.Stdin = strings.NewReader("\nint traced(int n) { return n + 1; }\n")
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	image, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	le, next := binary.LittleEndian, uint64(codeBase)
	for headers := image[le.Uint64(image[headerSections:]):]; len(headers) > 0; headers = headers[sectionHeaderSize:] {
		if elf.SectionFlag(le.Uint64(headers[sectionFlags:]))&elf.SHF_ALLOC != 0 {
			le.PutUint64(headers[sectionAddr:], next)
			next += target.PageSize
		}
	}
	return image
}

// withObject returns the code of a process whose list holds one object.
func withObject(image []byte, watched bool) *Code {
	h := newHeap()
	entry := h.words(0, 0, 0, target.Addr(len(image)))
	root := h.words(gdbjit.Version, 0, entry)
	h.set(entry+gdbjit.EntryImage, h.words())
	h.data = append(h.data, image...)
	code := New(object.NewSpace(h))
	code.gdbList.objects.list = func() nextRecord { return code.gdbList.listFrom([]descriptor{{root, watched}}) }
	return code
}

func TestListedObjectIsRelocated(t *testing.T) {
	image := loadedObject(t)
	for _, watched := range []bool{true, false} {
		code := withObject(image, watched)
		if calls := code.Name(codeBase + 1); len(calls) != 1 || calls[0].Function != "traced" || calls[0].Line != 2 {
			t.Errorf("the calls are %+v", calls)
		}
		if !code.Owns(codeBase+1) || code.KnownToGDB(codeBase+1) != watched {
			t.Errorf("watched is %v, but Owns is %v and KnownToGDB %v", watched, code.Owns(codeBase+1), code.KnownToGDB(codeBase+1))
		}
		if code.Owns(codeBase-1) || code.KnownToGDB(codeBase-1) || code.Name(codeBase-1) != nil {
			t.Error("the byte before the code is claimed")
		}
	}
}

func checkDamagedObject(t rapid.TB, image []byte) {
	code := withObject(image, true)
	code.Name(codeBase)
	if code.KnownToGDB(codeBase) && !code.Owns(codeBase) {
		t.Error("gdb would unwind what we cannot")
	}
}

func TestDamagedObjectIsHarmless(t *testing.T) {
	sound := loadedObject(t)
	rapid.Check(t, func(t *rapid.T) {
		image := append([]byte{}, sound...)
		for at, value := range rapid.MapOf(rapid.IntRange(0, len(image)-1), rapid.Byte()).Draw(t, "damage") {
			image[at] = value
		}
		checkDamagedObject(t, image)
	})
}

func FuzzListedObject(f *testing.F) {
	f.Add(loadedObject(f))
	f.Fuzz(func(t *testing.T, image []byte) { checkDamagedObject(t, image) })
}
