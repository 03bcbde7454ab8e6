package core

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

func TestWrongFilesGetOneClearLine(t *testing.T) {
	good := crashed("/app").bytes()
	patched := func(offset int, value byte) []byte {
		data := slices.Clone(good)
		data[offset] = value
		return data
	}
	const machineOffset = 18
	gcore := crashed("/app")
	gcore.notesLast = true
	for want, data := range map[string][]byte{
		"is empty":                  nil,
		"neither ELF":               []byte("hello\n"),
		"is an executable":          program("one"),
		"32-bit":                    patched(elf.EI_CLASS, byte(elf.ELFCLASS32)),
		"big-endian":                patched(elf.EI_DATA, byte(elf.ELFDATA2MSB)),
		"the riscv architecture":    patched(machineOffset, byte(elf.EM_RISCV)),
		"cut short within its head": good[:100],
		"registers were in the":     gcore.bytes()[:2*page],
		"lists no threads":          new(builder).bytes(),
	} {
		_, err := Open(write(t, filepath.Join(t.TempDir(), "core"), data), Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want a line with %q", err, want)
		}
	}
	if _, err := Open(t.TempDir(), Options{}); err == nil || !strings.Contains(err.Error(), "is a folder") {
		t.Errorf("a folder gives %v", err)
	}
}

func TestSignal(t *testing.T) {
	for name, test := range map[string]struct {
		number byte
		code   int32
		want   *Signal
	}{
		"fault":         {11, 1, &Signal{11, "SIGSEGV", "segmentation fault", 0x1234, true}},
		"sent by kill":  {11, sentByUser, &Signal{11, "SIGSEGV", "segmentation fault", 0, false}},
		"non-canonical": {11, sentByKernel, &Signal{11, "SIGSEGV", "segmentation fault", 0, false}},
		"abort":         {6, -6, &Signal{6, "SIGABRT", "aborted", 0, false}},
		"stopped":       {19, 0, nil},
		"running":       {0, 0, nil},
	} {
		b := new(builder)
		b.addThread(7, test.number)
		b.add(noteSiginfo, encode([]int32{int32(test.number), 0, test.code, 0}, [14]uint64{0x1234}))
		if diff := cmp.Diff(test.want, openBytes(t, b.bytes(), Options{}).Signal()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestManyThreadsAndSegments(t *testing.T) {
	const threads, regions = 2000, 70000
	for _, notesLast := range []bool{false, true} {
		b := &builder{notesLast: notesLast}
		for id := threads; id > 0; id-- {
			b.addThread(id, 11)
		}
		for n := range uint64(regions) {
			b.regions = append(b.regions, region{n * page, []byte{'a' + byte(n%10)}})
		}
		p := openBytes(t, b.bytes(), Options{})
		if got := p.Threads(); len(got) != threads || got[0].ID != threads {
			t.Errorf("got %d threads, starting with %d", len(got), got[0].ID)
		}
		if got := read(p, (regions-1)*page, 1); got != "j" || len(p.mappings) != regions {
			t.Errorf("got %d mappings, and %q in the last", len(p.mappings), got)
		}
	}
}

func TestOmittedMemory(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "app"), program("one"))
	p := openBytes(t, crashed(path).bytes(), Options{})
	for addr, want := range map[target.Addr]string{
		programBase + page - 2: "\x00\x00cc",
		programBase + 2*page:   "not in the core", // writable, so it may have changed
		stackBase + 2*page - 2: "not in the core",
	} {
		if got := read(p, addr, 4); got != want {
			t.Errorf("at %v: got %q, want %q", addr, got, want)
		}
	}
	want := []target.Mapping{
		{Start: programBase, End: programBase + page, Path: path},
		{Start: programBase + page, End: programBase + 2*page, Offset: page, Path: path, Executable: true},
		{Start: programBase + 2*page, End: programBase + 3*page, Offset: 2 * page, Path: path},
		{Start: stackBase, End: stackBase + 2*page},
	}
	if diff := cmp.Diff(want, p.mappings); diff != "" {
		t.Error(diff)
	}
}

func TestReservedAddresses(t *testing.T) {
	const memszField = 40
	b := crashed("/app")
	b.regions = append(b.regions, region{addr: stackBase + 2*page})
	data := b.bytes()
	copy(data[headerSize+len(b.regions)*segmentSize+memszField:], encode(uint64(page)))
	mappings := openBytes(t, data, Options{}).mappings
	if stack, guard := mappings[len(mappings)-2], mappings[len(mappings)-1]; stack.Reserved || !guard.Reserved {
		t.Errorf("of %+v and %+v, only the second is reserved", stack, guard)
	}
}

func TestFindingTheProgram(t *testing.T) {
	const replaced, missing = "is not the build that was loaded", "is not on this machine"
	for name, test := range map[string]struct {
		at, build, exe, sysroot string
		warning                 string
	}{
		"given":            {at: "x/renamed", build: "one", exe: "x/renamed"},
		"beside the core":  {at: "app", build: "one"},
		"in the sysroot":   {at: "root/absent/app", build: "one", sysroot: "root"},
		"by absolute link": {at: "linked/real/app", build: "one", sysroot: "linked"},
		"in a linked root": {at: "root/absent/app", build: "one", sysroot: "alias"},
		"replaced":         {at: "app", build: "two", warning: replaced},
		"given wrongly":    {at: "x/other", build: "two", exe: "x/other", warning: replaced},
		"missing":          {at: "x/app", build: "one", warning: missing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, test.at, program(test.build))
			must(t, os.MkdirAll("linked", 0o755))
			must(t, os.Symlink("/../real", "linked/absent"))
			must(t, os.Symlink("root", "alias"))
			p := open(t, write(t, "core", crashed("/absent/app (deleted)").bytes()), Options{Exe: test.exe, Sysroot: test.sysroot})
			code, warnings := read(p, programBase+page, 2), strings.Join(p.Warnings(), "\n")
			if test.warning == "" && (code != "cc" || warnings != "") {
				t.Errorf("read %q, with warnings %q", code, warnings)
			}
			if test.warning != "" && (!strings.Contains(code, test.warning) || !strings.Contains(warnings, test.warning)) {
				t.Errorf("read %q, with warnings %q; want %q in both", code, warnings, test.warning)
			}
		})
	}
}

func TestUncheckedFileIsNotSpliced(t *testing.T) {
	b := crashed(write(t, filepath.Join(t.TempDir(), "app"), program("one")))
	b.regions = b.regions[1:]
	p := openBytes(t, b.bytes(), Options{})
	if got := read(p, programBase+page, 2); got != "not in the core" || len(p.Warnings()) != 1 {
		t.Errorf("read %q, with warnings %q", got, p.Warnings())
	}
}

func TestSectionOfAnUnnamedFileIsNoGeneratedCode(t *testing.T) {
	const section, generated = stackBase + 16*page + 0x3c0, stackBase + 32*page
	b := crashed("/absent/app")
	b.regions = append(b.regions, region{section, filled('c', 64)}, region{generated, filled('j', page)})
	mappings, err := openBytes(t, b.bytes(), Options{}).Mappings()
	must(t, err)
	var lost []target.Addr
	for _, mapping := range mappings {
		if mapping.NotInCore {
			lost = append(lost, mapping.Start)
		}
	}
	if !slices.Equal(lost, []target.Addr{section}) {
		t.Errorf("the mappings at %v are taken for an unnamed file's", lost)
	}
}

func TestLinksThatGoRound(t *testing.T) {
	root := t.TempDir()
	must(t, os.Symlink("/loop", filepath.Join(root, "loop")))
	if got := within(root, "/loop/file"); got != nil {
		t.Errorf("got %q", got)
	}
}

func TestCutCoreGivesAllItHolds(t *testing.T) {
	whole := crashed("/absent/app").bytes()
	rapid.Check(t, func(t *rapid.T) {
		kept := rapid.IntRange(0, 2*page-1).Draw(t, "bytes of stack")
		p := inMemory(whole[:len(whole)-2*page+kept])
		if err := p.parse(); err != nil || !strings.Contains(p.Warnings()[0], "cut short") {
			t.Fatalf("got %v, with warnings %q", err, p.Warnings())
		}
		if got := read(p, stackBase, kept); got != string(filled('s', kept)) {
			t.Errorf("what is held reads as %.40q", got)
		}
		if got := read(p, stackBase, kept+1); got != errCut.Error() {
			t.Errorf("what is cut reads as %.40q", got)
		}
	})
}

// survive reads all over a core that may be damaged, and reports whether its
// mappings are in order.
func survive(data []byte) bool {
	p := inMemory(data)
	if p.parse() != nil {
		return true
	}
	defer p.Close()
	var last target.Addr
	for _, mapping := range p.mappings {
		read(p, mapping.Start, page+1)
		read(p, mapping.End-1, 2)
		if mapping.Start < last {
			return false
		}
		last = mapping.Start
	}
	return true
}

func TestDamagedCores(t *testing.T) {
	whole := crashed("/absent/app").bytes()
	rapid.Check(t, func(t *rapid.T) {
		data := slices.Clone(whole)
		for offset, value := range rapid.MapOf(rapid.IntRange(0, 1200), rapid.Byte()).Draw(t, "damage") {
			data[offset] = value
		}
		if !survive(data) {
			t.Error("the mappings are out of order")
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(crashed("/absent/app").bytes())
	unlisted := &builder{regions: crashed("").regions[:1]}
	unlisted.addThread(7, 11)
	f.Add(unlisted.bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if !survive(data) {
			t.Error("the mappings are out of order")
		}
	})
}
