package hotspot

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

func TestFieldsHaveTheWidthAndSignOfTheirType(t *testing.T) {
	j := newFakeJVM()
	at, entries := j.words(math.MaxUint64-1), j.tables.Entries
	entries["u1"], entries["u2"], entries["int16_t"] = vm.Entry{Size: 1}, vm.Entry{Size: 2}, vm.Entry{Size: 2, Signed: true}
	entries["Derived"] = vm.Entry{TypeName: "Base"}
	for typeName, want := range map[string]int64{"u1": 0xfe, "const u2": 0xfffe, "int16_t volatile": -2, "long": -2, "Method* const": -2} {
		entries["Base::_"+typeName] = vm.Entry{Field: vm.JVMTables.Gives(0), TypeName: typeName}
		in := j.runtime().reader()
		if got := in.Int(at, "Derived::_"+typeName); got != want || in.Err() != nil {
			t.Errorf("%s: got %d, %v; want %d", typeName, got, in.Err(), want)
		}
	}
}

func TestFieldsThatCannotBeReadAreNamed(t *testing.T) {
	j := newFakeJVM()
	j.tables.Entries["Loop"] = vm.Entry{TypeName: "Loop", Size: 24}
	j.tables.Entries["Odd::_wide"] = vm.Entry{Field: vm.JVMTables.Gives(0), TypeName: "Loop"}
	j.tables.Entries["Odd::_untyped"] = vm.Entry{Field: vm.JVMTables.Gives(0), TypeName: "Unheard"}
	for _, name := range []string{"Loop::_absent", "Odd::_wide", "Odd::_untyped"} {
		r := j.runtime()
		in := r.reader()
		if got := in.Int(fakeData, name); got != 0 || !strings.Contains(fmt.Sprint(in.Err()), name) || !strings.Contains(r.Info().Unsupported, name) {
			t.Errorf("%s: got %d, %v, and the warning %q", name, got, in.Err(), r.Info().Unsupported)
		}
	}
}

func TestOwnSlotsGiveWayToTheJVMs(t *testing.T) {
	const name = "frame::interpreter_frame_sender_sp_offset"
	j := newFakeJVM()
	if _, fields := j.runtime().Layout(); !slices.Contains(fields.Names(vm.OwnTable), name) {
		t.Errorf("without the JVM's: %q", fields.Describe())
	}
	j = newFakeJVM()
	j.tables.Entries[name] = vm.Entry{Field: vm.JVMTables.Gives(-1)}
	if _, fields := j.runtime().Layout(); !slices.Contains(fields.Names(vm.JVMTables), name) {
		t.Errorf("with the JVM's: %q", fields.Describe())
	}
	j = newFakeJVM()
	j.tables.Entries[name] = vm.Entry{Field: vm.JVMTables.Gives(-2)}
	if err := j.attach().adopt(j.tables); !strings.Contains(fmt.Sprint(err), name) {
		t.Errorf("with another: %v", err)
	}
}

func TestFlagsAreReadAgainAfterAFault(t *testing.T) {
	j := newFakeJVM()
	j.tables.Entries["JVMFlag"] = vm.Entry{Field: vm.JVMTables.Gives(2 * wordSize)}
	j.tables.Entries["JVMFlag::_name"], j.tables.Entries["JVMFlag::_addr"] = vm.Entry{Field: vm.JVMTables.Gives(0)}, vm.Entry{Field: vm.JVMTables.Gives(wordSize)}
	flags := j.words(j.text("UseZGC"), j.words(1))
	j.static("JVMFlag::flags", flags)
	j.static("JVMFlag::numFlags", 2)
	r := j.runtime()
	for _, unreadable := range []bool{true, false} {
		if j.unreadable = (span{}); unreadable {
			j.unreadable = span{Start: flags, End: flags + 1}
		}
		r.mem.Invalidate()
		if in := r.reader(); in.Flag("UseZGC") == unreadable || (in.Err() != nil) != unreadable {
			t.Errorf("unreadable is %v, and the error %v", unreadable, in.Err())
		}
	}
}
