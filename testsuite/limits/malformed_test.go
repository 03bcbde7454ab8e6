package limits

import (
	"bytes"
	"compress/zlib"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func encoded(values ...any) (data []byte) {
	for _, value := range values {
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

// zstdRun returns a zstd frame of start and then a run of one byte, with a window of 1<<windowLog.
func zstdRun(windowLog byte, start []byte, fill byte, size int) []byte {
	const last, run, blockSize = 1, 2, 128 << 10
	header := func(flags, size int) []byte { return encoded(uint32(size<<3 | flags))[:3] }
	return slices.Concat([]byte{0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3}, header(0, len(start)), start,
		bytes.Repeat(append(header(run, blockSize), fill), size/blockSize), header(last, 0))
}

// coreStart returns the headers of a core whose one segment is to follow them.
func coreStart(count uint16, kind elf.ProgType, size uint64) []byte {
	return encoded(elf.Header64{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_CORE), Machine: uint16(elf.EM_X86_64), Phoff: 64, Phnum: count,
	}, elf.Prog64{Type: uint32(kind), Off: 120, Filesz: size, Memsz: size})
}

func TestMalformedCores(t *testing.T) {
	c := newCappedDir(t)
	skip.Without(t, "xz")
	c.sh("echo | xz --lzma2=dict=300MiB,mf=hc3 >window.xz")
	xzWindow, err := os.ReadFile(c.path("window.xz"))
	c.check(err)
	const endless = 64 << 30
	for _, test := range []struct {
		want   string
		data   []byte
		sparse int64
	}{
		{"not a core", zstdRun(20, nil, 0, endless), 0},
		{"lists no threads", zstdRun(20, coreStart(1, elf.PT_LOAD, 4096), 'x', endless), 0},
		{"more than the limit of 1 TiB", zstdRun(20, coreStart(1, elf.PT_LOAD, 1<<50), 0, endless), 0},
		{"not enough memory|window is over the limit", zstdRun(31, nil, 0, 1<<20), 0},
		{"not enough memory|window is over the limit", xzWindow, 0},
		{"not enough memory|limit of 1048576 mappings", coreStart(0xffff, elf.PT_NULL, 0), endless},
		{"limit of 4194304 notes", coreStart(1, elf.PT_NOTE, endless/2), endless},
		{"note of 4294967307 bytes", append(coreStart(1, elf.PT_NOTE, endless/2), 0, 0, 0, 0, 255, 255, 255, 255), endless},
	} {
		c.write("malformed", test.data)
		c.check(os.Truncate(c.path("malformed"), max(test.sparse, int64(len(test.data)))))
		c.capped("-v", io.Discard, 2, `\Ajitbt: malformed: .*(`+test.want+`).*\n\z`, harness.CommandPath, "core", "malformed")
	}
}

// withSections makes the file "malformed", a library with the function f at 0x10000 and these
// sections. One whose name ends in * is marked as compressed.
func (c cappedDir) withSections(sections map[string][]byte) {
	line := "objcopy plain malformed"
	for name, data := range sections {
		name = strings.TrimSuffix(name, "*")
		c.write(name, data)
		line += " --add-section " + name + "=" + name
	}
	c.sh(line)
	data, err := os.ReadFile(c.path("malformed"))
	c.check(err)
	file, err := elf.NewFile(bytes.NewReader(data))
	c.check(err)
	const tableAt, entrySize, flagsAt = 40, 64, 8
	for i, s := range file.Sections {
		if sections[s.Name+"*"] != nil {
			binary.LittleEndian.PutUint64(data[int(binary.LittleEndian.Uint64(data[tableAt:]))+i*entrySize+flagsAt:], uint64(elf.SHF_COMPRESSED))
		}
	}
	c.write("malformed", data)
}

func TestMalformedSections(t *testing.T) {
	c := newCappedDir(t)
	skip.Without(t, "xz", "objcopy")
	c.sh(`echo 'void f(void) {}' | gcc -x c -shared -nostdlib -Wl,-Ttext=0x10000,--build-id=none -o plain -
		head -c 8M /dev/zero | xz -0 >zeros.xz`)
	xzZeros, err := os.ReadFile(c.path("zeros.xz"))
	c.check(err)
	c.check(syscall.Mkfifo(c.path("fifo"), 0o600))
	packed := func(method elf.CompressionType, size int, data []byte) []byte {
		return encoded(elf.Chdr64{Type: uint32(method), Size: uint64(size)}, data)
	}
	deflated := func(data []byte) []byte {
		var out bytes.Buffer
		w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
		w.Write(data)
		w.Close()
		return packed(elf.COMPRESS_ZLIB, len(data), out.Bytes())
	}
	// A unit of DWARF 4 that covers f and has lines at offset 0. Abbreviation 2 is a namespace.
	abbrevs := []byte{1, 0x11, 1, 0x11, 1, 0x12, 0x0b, 0x10, 0x17, 0, 0, 2, 0x39, 1, 0, 0, 0}
	record := func(values ...any) []byte { return encoded(uint32(len(encoded(values...))), encoded(values...)) }
	unit := func(children []byte) []byte {
		return record(uint16(4), uint32(0), uint8(8), uint8(1), uint64(0x10000), uint8(1), uint32(0), children)
	}
	// Rows cost little, but each sequence of them is kept. One has a row and an end.
	rows := record(uint16(4), record([]byte{1, 1, 1, 0, 1, 1, 0, 0}), bytes.Repeat([]byte{2, 2, 0, 1, 1}, 6<<20))

	for want, sections := range map[string]map[string][]byte{
		"over the limit of 16 GiB":          {".debug_info*": packed(elf.COMPRESS_ZLIB, 1<<40, nil)},
		"debug_info: .* limit of 100 times": {".debug_info*": packed(elf.COMPRESS_ZSTD, 1<<30, zstdRun(20, nil, 0, 1<<30))},
		"debug_info: there is not enough":   {".debug_info*": packed(elf.COMPRESS_ZLIB, 1500<<20, make([]byte, 16<<20))},
		"not enough memory|window is over":  {".debug_info*": packed(elf.COMPRESS_ZSTD, 1<<20, zstdRun(31, nil, 0, 1<<20))},
		"debugdata: .* limit of 100 times":  {".gnu_debugdata": bytes.Repeat(xzZeros, 128)},
		"nest deeper than the limit":        {".debug_info": unit(bytes.Repeat([]byte{2}, 1<<20)), ".debug_abbrev": abbrevs},
		"cannot read its DWARF: .*memory":   {".debug_info": unit(nil), ".debug_abbrev": abbrevs, ".debug_line*": deflated(rows)},
		"fifo is not a regular file":        {".gnu_debuglink": []byte("fifo\x00\x00\x00\x00crc.")},
	} {
		c.withSections(sections)
		for _, flag := range []string{"-v", "-d"} {
			var out strings.Builder
			c.capped(flag, &out, 0, `\Ajitbt: warning: .*(`+want+`).*\n\z`, harness.CommandPath, "symbolize", "--exe", "malformed", "0x10000")
			if !slices.Contains(strings.Fields(out.String()), "f") {
				t.Errorf("%s: the symbol is lost: %q", want, &out)
			}
		}
	}
}

// A core names its program, which is then replaced by what would block whoever opens it.
func TestCoreNamesAFIFO(t *testing.T) {
	c := newCappedDir(t)
	c.sh("gcc -O1 -pthread -o crowd $PROGRAMS/crowd.c")
	_, dump := c.start("./crowd 1 1")
	dump("dump")
	c.sh(`rm crowd; mkfifo crowd; mkdir -p "root$PWD"; mkfifo root/fifo; ln -s /fifo "root$PWD/crowd"`)
	c.capped("-v", io.Discard, 1, "crowd is not a regular file", harness.CommandPath, "core", "dump", "--sysroot", "root")
}
