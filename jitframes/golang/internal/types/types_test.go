package types

import (
	"os"
	"reflect"
	"testing"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

type inner struct {
	_     bool
	count int64
}

type outer struct {
	Small byte
	held  inner
	Next  *inner
}

func TestOffsetsAreTheCompilers(t *testing.T) {
	own, err := os.Open("/proc/self/mem")
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	r := target.NewMemory(func(data []byte, addr target.Addr) error {
		_, err := own.ReadAt(data, int64(addr))
		return err
	}).Reader()
	var o outer
	fields := Read(r, target.Addr(reflect.ValueOf(reflect.TypeOf(o)).Pointer()))
	if got, ok := fields.Offset(r, "held.count"); !ok || uintptr(got) != unsafe.Offsetof(o.held)+unsafe.Offsetof(o.held.count) {
		t.Errorf("held.count is at %d, %v", got, ok)
	}
	if got, ok := fields.Of(r, "Next").Offset(r, "count"); !ok || uintptr(got) != unsafe.Offsetof(o.held.count) {
		t.Errorf("Next's count is at %d, %v", got, ok)
	}
	for _, path := range []string{"gone", "held.gone", "Small.count", "Next.count"} {
		if got, ok := fields.Offset(r, path); ok {
			t.Errorf("%s is said to be at %d", path, got)
		}
	}
}

// checkWithinSize reads data that lies at address zero.
func checkWithinSize(t interface{ Fatalf(string, ...any) }, data []byte) {
	r := target.MemoryOf(data, 0).Reader()
	fields := Read(r, 0)
	for name, f := range fields {
		if fields.Offset(r, name+"."+name); f.offset < 0 || len(fields) > maxFields {
			t.Fatalf("%q is at %d, among %d", name, f.offset, len(fields))
		}
	}
}

func oneField() []byte {
	data := make([]byte, 100)
	data[0], data[kindAt], data[fieldsAt], data[fieldCountAt], data[72] = 8, structKind, 72, 1, 96
	copy(data[96:], "\x00\x01x")
	return data
}

func TestDamagedTypes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := oneField()
		for range rapid.IntRange(0, 3).Draw(t, "changes") {
			data[rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		checkWithinSize(t, data)
	})
}

func FuzzStruct(f *testing.F) {
	f.Add(oneField())
	f.Fuzz(func(t *testing.T, data []byte) { checkWithinSize(t, data) })
}
