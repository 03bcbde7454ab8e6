package object

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/target"
)

func TestAssemblySymbols(t *testing.T) {
	w := newWorkshop(t)
	w.sh("gcc -shared -o full labels.s", "objcopy --strip-all full stripped")
	for _, test := range []struct{ place, full, stripped string }{
		{"outer", "outer", "outer"},
		{"inner", "inner", "outer"},
		{"after_inner", "outer", "outer"},
		{"gap", "", ""},
		{"unsized", "unsized", ""},
		{"nameless", "", ""},
		{"described", "described", "described"},
		{"alias", "alias", "alias"},
	} {
		addr := w.address("full", "outer") + w.address("full", "at_"+test.place)
		for name, want := range map[string]string{"full": test.full, "stripped": test.stripped} {
			if got := w.open(name).Locate(addr)[0].Function; got != want {
				t.Fatalf("%s in %s: got %q, want %q", test.place, name, got, want)
			}
		}
	}
}

func TestUnloadedDataNamesNoAddress(t *testing.T) {
	w := newWorkshop(t)
	w.sh(`echo '.section .remark; .type remark, %object; remark: .zero 64; .size remark, 64' >remark.s`,
		"gcc -shared -o full remark.s")
	file, addr := w.open("full"), w.address("full", "remark")
	if got := file.Locate(addr)[0].Function; got != "" {
		t.Errorf("%v is called %q", addr, got)
	}
}

func TestSymbolsByName(t *testing.T) {
	w := newWorkshop(t)
	w.split("")
	w.sh("objcopy --add-gnu-debuglink=program.debug stripped", "gcc -c -g program.c")
	for _, name := range []string{"full", "stripped", "program.o"} {
		file := w.open(name)
		var got []string
		for symbol := range file.symbols("table_") {
			got = append(got, symbol.Name)
		}
		if slices.Sort(got); !slices.Equal(got, []string{"table_first", "table_second"}) {
			t.Errorf("%s: got %v", name, got)
		}
		for symbol, want := range map[string]bool{"table_first": true, "main": true, "table_": false, "puts": false} {
			if _, got := file.lookup(symbol); got != want {
				t.Errorf("%s defines %s: got %v", name, symbol, got)
			}
		}
	}
}

// objdump is the independent answer, except for the function that it calls *ABS*.
func TestPLT(t *testing.T) {
	entries := regexp.MustCompile(`(?m)^([0-9a-f]+) <([^>]+@plt)>:$`)
	for _, test := range []struct{ linker, flags string }{
		{"bfd", ""}, {"bfd", "-Wl,-z,now"}, {"bfd", "-no-pie"}, {"bfd", "-Wl,-z,ibtplt"}, {"gold", ""}, {"lld", ""},
	} {
		t.Run(test.linker+test.flags, func(t *testing.T) {
			w := newWorkshop(t, "objdump", "ld."+test.linker)
			w.split("-fuse-ld=" + test.linker + " " + test.flags)
			file, matches := w.open("full"), entries.FindAllStringSubmatch(w.sh("objdump -d full"), -1)
			if len(matches) < 3 {
				t.Fatalf("objdump found only %v", matches)
			}
			for _, match := range matches {
				addr, _ := strconv.ParseUint(match[1], 16, 64)
				want := match[2]
				if strings.HasPrefix(want, "*ABS*") {
					want = "indirect@plt"
				}
				for offset := range target.Addr(shortPLTEntry) {
					if got := file.Locate(target.Addr(addr) + offset)[0].Function; got != want {
						t.Errorf("%#x+%d: got %q, want %q", addr, offset, got, want)
					}
				}
			}
			_, plt := file.sectionAndAddr(".plt")
			if got := file.Locate(target.Addr(plt))[0].Function; got != "" {
				t.Errorf("the PLT's header is called %q", got)
			}
			if got := file.Locate(target.Addr(plt + 2*pltEntrySize - 1))[0].Function; !strings.HasSuffix(got, "@plt") {
				t.Errorf("the end of the first entry is called %q", got)
			}
		})
	}
}

func TestDemangle(t *testing.T) {
	for raw, want := range map[string]string{
		"memcpy@@GLIBC_2.14":                          "memcpy",
		"_Zbroken":                                    "_Zbroken",
		"_ZN2js3RunEPKci@V1":                          "js::Run(char const*, int)",
		"_ZN2js3RunEv.cold":                           "js::Run() [clone .cold]",
		"_ZN1a1fIJEJiEEEvv":                           "void a::f<int>()",
		"_ZN4core3fmt5write17h0123456789abcdefE":      "core::fmt::write",
		"_RNvNtCs1234_7mycrate3foo3bar":               "mycrate::foo::bar",
		"_ZN4java4lang6String6lengthEJiv":             "java.lang.String.length()int",
		"_ZN1A4mainEJvP6JArrayIPN4java4lang6StringEE": "A.main(java.lang.String[])void",
		"_ZN1A1fEJbxwc":                               "A.f(long, char, byte)boolean",
	} {
		if got := Demangle(raw); got != want {
			t.Errorf("%s: got %q, want %q", raw, got, want)
		}
	}
	// Each parameter's type is twice as long as the last.
	doubling := "_Z1f1aIiiE"
	for i := range int64(34) {
		last := "S" + strings.ToUpper(strconv.FormatInt(i, 36)) + "_"
		doubling += "S_I" + last + last + "E"
	}
	if got := Demangle(doubling); len(got) != limits.Demangled {
		t.Errorf("got a name of %d bytes", len(got))
	}
}

func TestFunctionName(t *testing.T) {
	for want, call := range map[string]debuginfo.Location{
		"raise":   {Name: "raise", LinkageName: "__GI_raise"},
		"js::Run": {Name: "Run", LinkageName: "_ZN2js3RunEPKci"},
		"plain":   {Name: "plain"},
		"linked":  {LinkageName: "linked"},
	} {
		if got := functionName(call); got != want {
			t.Errorf("%v: got %q, want %q", call, got, want)
		}
	}
}
