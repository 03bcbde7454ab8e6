package unwind

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	textBase  = 0x10_0000
	jitBase   = 0x20_0000
	stackBase = 0x30_0000
)

// A process is made up of testdata/frames.s, a copy of it as generated code, and a stack.
type process struct {
	path  string
	image []byte
	stack [target.PageSize]byte
	*Walker
}

func newProcess(t *testing.T) *process {
	p := &process{path: filepath.Join(t.TempDir(), "frames.so")}
	out, err := exec.Command("gcc", "-shared", "-nostdlib", "-Wl,-z,noseparate-code", "-o", p.path, "testdata/frames.s").CombinedOutput()
	if err == nil {
		p.image, err = os.ReadFile(p.path)
	}
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	p.Walker = &Walker{Space: object.NewSpace(p)}
	t.Cleanup(p.Space.Close)
	return p
}

func (p *process) Arch() *target.Arch                     { return target.AMD64 }
func (p *process) Files(string, *target.Mapping) []string { return []string{p.path} }

func (p *process) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{
		{Start: textBase, End: textBase + target.PageSize, Path: p.path, Executable: true},
		{Start: jitBase, End: jitBase + target.PageSize, Executable: true},
		{Start: stackBase, End: stackBase + target.PageSize},
	}, nil
}

func (p *process) ReadAt(into []byte, addr target.Addr) error {
	for base, data := range map[target.Addr][]byte{textBase: p.image, jitBase: p.image, stackBase: p.stack[:]} {
		if addr >= base && addr+target.Addr(len(into)) <= base+target.PageSize {
			copy(into, data[addr-base:])
			return nil
		}
	}
	return errors.New("not mapped")
}

func (p *process) label(name string) target.Addr {
	symbol, _ := p.Space.Module(textBase).Lookup(name)
	return symbol.Addr
}

// slot is the address of a word of the stack.
func slot(index int) target.Addr { return stackBase + target.Addr(index)*target.WordSize }

// start fills the stack with words, and begins a walk with sp at the second.
func (p *process) start(pc, fp target.Addr, words ...target.Addr) *Walk {
	clear(p.stack[:])
	for i, word := range words {
		binary.LittleEndian.PutUint64(p.stack[i*target.WordSize:], uint64(word))
	}
	p.Space.Mem.Invalidate()
	var regs target.Registers
	regs.Set(target.RIP, pc)
	regs.Set(target.RSP, slot(1))
	regs.Set(target.RBP, fp)
	regs.Set(target.R12, 12)
	return p.Start(regs, true)
}
