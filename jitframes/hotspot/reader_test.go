package hotspot

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestFieldsHaveTheWidthAndSignOfTheirType(t *testing.T) {
	j := newFakeJVM()
	at, entries := j.words(math.MaxUint64-1), j.tables.entries
	entries["u1"], entries["u2"], entries["int16_t"] = entry{size: 1}, entry{size: 2}, entry{size: 2, signed: true}
	entries["Derived"] = entry{typeName: "Base"}
	for typeName, want := range map[string]int64{"u1": 0xfe, "const u2": 0xfffe, "int16_t volatile": -2, "long": -2, "Method* const": -2} {
		entries["Base::_"+typeName] = entry{Field: jvmTables.Gives(0), typeName: typeName}
		in := j.runtime().reader()
		if got := in.int(at, "Derived::_"+typeName); got != want || in.Err() != nil {
			t.Errorf("%s: got %d, %v; want %d", typeName, got, in.Err(), want)
		}
	}
}

func TestFieldsThatCannotBeReadAreNamed(t *testing.T) {
	j := newFakeJVM()
	j.tables.entries["Loop"] = entry{typeName: "Loop", size: 24}
	j.tables.entries["Odd::_wide"] = entry{Field: jvmTables.Gives(0), typeName: "Loop"}
	j.tables.entries["Odd::_untyped"] = entry{Field: jvmTables.Gives(0), typeName: "Unheard"}
	for _, name := range []string{"Loop::_absent", "Odd::_wide", "Odd::_untyped"} {
		r := j.runtime()
		in := r.reader()
		if got := in.int(fakeData, name); got != 0 || !strings.Contains(fmt.Sprint(in.Err()), name) || !strings.Contains(r.Info().Unsupported, name) {
			t.Errorf("%s: got %d, %v, and the warning %q", name, got, in.Err(), r.Info().Unsupported)
		}
	}
}

func TestOwnSlotsGiveWayToTheJVMs(t *testing.T) {
	const name = "frame::interpreter_frame_sender_sp_offset"
	j := newFakeJVM()
	if _, fields := j.runtime().Layout(); !slices.Contains(fields.Names(ownTable), name) {
		t.Errorf("without the JVM's: %q", fields.Describe())
	}
	j = newFakeJVM()
	j.tables.entries[name] = entry{Field: jvmTables.Gives(-1)}
	if _, fields := j.runtime().Layout(); !slices.Contains(fields.Names(jvmTables), name) {
		t.Errorf("with the JVM's: %q", fields.Describe())
	}
	j = newFakeJVM()
	j.tables.entries[name] = entry{Field: jvmTables.Gives(-2)}
	if err := j.attach().adopt(j.tables); !strings.Contains(fmt.Sprint(err), name) {
		t.Errorf("with another: %v", err)
	}
}

func TestFlagsAreReadAgainAfterAFault(t *testing.T) {
	j := newFakeJVM()
	j.tables.entries["JVMFlag"] = entry{Field: jvmTables.Gives(2 * wordSize)}
	j.tables.entries["JVMFlag::_name"], j.tables.entries["JVMFlag::_addr"] = entry{Field: jvmTables.Gives(0)}, entry{Field: jvmTables.Gives(wordSize)}
	flags := j.words(j.text("UseZGC"), j.words(1))
	j.static("JVMFlag::flags", flags)
	j.static("JVMFlag::numFlags", 2)
	r := j.runtime()
	for _, unreadable := range []bool{true, false} {
		if j.unreadable = (span{}); unreadable {
			j.unreadable = span{Start: flags, End: flags + 1}
		}
		r.mem.Invalidate()
		if in := r.reader(); in.flag("UseZGC") == unreadable || (in.Err() != nil) != unreadable {
			t.Errorf("unreadable is %v, and the error %v", unreadable, in.Err())
		}
	}
}
