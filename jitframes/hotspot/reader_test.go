package hotspot

import (
	"math"
	"testing"
)

func TestFieldsHaveTheWidthAndSignOfTheirType(t *testing.T) {
	j := newFakeJVM()
	j.put(fakeCode, math.MaxUint64-1)
	j.tables.types["u2"], j.tables.types["int16_t"] = vmType{size: 2}, vmType{size: 2, signed: true}
	j.tables.types["Derived"] = vmType{super: "Base"}
	for typeName, want := range map[string]int64{"u1": 0xfe, "const u2": 0xfffe, "int16_t volatile": -2, "int": -2, "Method* const": -2} {
		j.tables.fields["Base::_"+typeName] = field{typeName: typeName}
		in := j.runtime().reader()
		if got := in.int(fakeCode, "Derived::_"+typeName); got != want || in.Err() != nil {
			t.Errorf("%s: got %d, %v; want %d", typeName, got, in.Err(), want)
		}
	}
}

func TestFieldsThatCannotBeReadAreNoted(t *testing.T) {
	j := newFakeJVM()
	j.tables.types["Loop"] = vmType{super: "Loop", size: 24}
	j.tables.fields["Odd::_wide"], j.tables.fields["Odd::_untyped"] = field{typeName: "Loop"}, field{typeName: "Unheard"}
	for _, name := range []string{"Loop::_absent", "Odd::_wide", "Odd::_untyped"} {
		in := j.runtime().reader()
		if got := in.int(fakeCode, name); got != 0 || in.Err() == nil || !j.tables.missed[name] {
			t.Errorf("%s: got %d, %v, and missed %v", name, got, in.Err(), j.tables.missed)
		}
	}
}
