package core

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/testsuite/skip"
)

func compress(t *testing.T, tool string, data []byte) []byte {
	t.Helper()
	flags := strings.Fields(tool)
	tool, flags = flags[0], flags[1:]
	skip.Without(t, tool)
	command := exec.Command(tool, append([]string{"-1", "-c"}, flags...)...)
	command.Stdin = bytes.NewReader(data)
	packed, err := command.Output()
	must(t, err)
	return packed
}

func TestCompressedCores(t *testing.T) {
	const heapBase = 0x10000000
	noise := make([]byte, 2*blockSize)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for i := range noise {
		noise[i] &= 0x0f // or it would be stored as it is
	}
	b := crashed("/absent/app")
	b.regions = append(b.regions, region{heapBase, slices.Concat(noise, make([]byte, 2*blockSize))})
	whole := b.bytes()

	for _, tool := range []string{"zstd", "xz", "pzstd", "gzip", "lz4 -B4", "lz4 -B4 -BD"} {
		t.Run(tool, func(t *testing.T) {
			packed, scratch := compress(t, tool, whole), t.TempDir()
			t.Setenv("TMPDIR", scratch)
			var finished []bool
			p := openBytes(t, packed, Options{Progress: func(_ string, done, total int64) { finished = append(finished, done == total) }})
			if !bytes.Equal(p.bytes(), whole) {
				t.Error("the core unpacks wrongly")
			}
			if len(finished) < 2 || slices.Index(finished, true) != len(finished)-1 {
				t.Errorf("progress said finished: %v", finished)
			}
			if left, _ := os.ReadDir(scratch); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
			if p, err := Read(bytes.NewReader(packed), Options{}); err != nil || !bytes.Equal(p.bytes(), whole) {
				t.Errorf("as a stream, the core unpacks wrongly: %v", err)
			}

			p = openBytes(t, packed[:len(packed)/2], Options{})
			if !bytes.HasPrefix(whole, p.bytes()) || len(p.bytes()) < len(noise)*4/10 || !strings.Contains(p.Warnings()[0], "cut short") {
				t.Errorf("half of the file gives %d bytes, with warnings %q", len(p.bytes()), p.Warnings())
			}
			if _, err := Open(write(t, filepath.Join(scratch, "core"), packed[:20]), Options{}); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("the very start of the file gives %v", err)
			}
		})
	}
}

func TestCompressedWrongFiles(t *testing.T) {
	const firstLoadSize = headerSize + segmentSize + 32 // its p_filesz
	huge := crashed("/app").bytes()
	binary.LittleEndian.PutUint64(huge[firstLoadSize:], limits.UnpackedCore)
	for want, data := range map[string][]byte{"not a core": []byte("hello"), "more than the limit": huge} {
		_, err := Open(write(t, filepath.Join(t.TempDir(), "core"), compress(t, "zstd", data)), Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSmallCoreThatDeclaresTooMuch(t *testing.T) {
	const firstLoadSize = headerSize + segmentSize + 32 // its p_filesz
	for _, size := range []uint64{limits.UnpackedCore / 2, 5 * limits.UnpackedCore} {
		huge := crashed("/app").bytes()
		binary.LittleEndian.PutUint64(huge[firstLoadSize:], size)
		for _, tool := range []string{"zstd", "xz", "gzip", "lz4", "lz4 -l"} {
			packed := compress(t, tool, huge)
			_, fromFile := Open(write(t, filepath.Join(t.TempDir(), "core"), packed), Options{})
			_, fromStream := Read(bytes.NewReader(packed), Options{})
			for _, err := range []error{fromFile, fromStream} {
				if err == nil || !strings.Contains(err.Error(), "more than the limit") {
					t.Errorf("%d bytes by %s: got %v", size, tool, err)
				}
			}
		}
	}
}

func TestStreams(t *testing.T) {
	whole := crashed("/absent/app").bytes()
	file, err := os.Open(write(t, filepath.Join(t.TempDir(), "core"), whole))
	must(t, err)
	defer file.Close()
	for _, stream := range []io.Reader{iotest.OneByteReader(bytes.NewReader(whole)), file} {
		p, err := Read(stream, Options{})
		must(t, err)
		if !bytes.Equal(p.bytes(), whole) {
			t.Errorf("a %T gives other bytes", stream)
		}
		p.Close()
	}
	must(t, file.Close()) // it is still the caller's

	for want, stream := range map[string]io.Reader{
		"empty":      strings.NewReader(""),
		"not a core": rand.NewChaCha8([32]byte{}), // which has no end
		"timeout":    io.MultiReader(bytes.NewReader(whole[:2*page]), iotest.ErrReader(iotest.ErrTimeout)),
	} {
		if _, err := Read(stream, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestZerosTakeNoDisk(t *testing.T) {
	data := slices.Concat(filled('a', page), make([]byte, 64*blockSize), filled('b', 10), make([]byte, 2*page))
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	must(t, err)
	defer file.Close()
	_, err = writeSparse(file, data, 0)
	must(t, err)
	got, err := os.ReadFile(file.Name())
	must(t, err)
	var stat syscall.Stat_t
	must(t, syscall.Stat(file.Name(), &stat))
	if !bytes.Equal(got, data) || stat.Blocks*512 > int64(len(data))/4 {
		t.Errorf("%d of %d bytes came back, from %d blocks", len(got), len(data), stat.Blocks)
	}
}
