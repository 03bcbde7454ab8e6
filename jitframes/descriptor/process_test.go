package descriptor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The made-up process has generated code from 0x1000, data from 0x2000 and a stack from 0x3000.
const codeBase, dataBase, stackBase, memoryEnd = 0x1000, 0x2000, 0x3000, 0x4000

type process struct {
	arch   *target.Arch
	memory [memoryEnd]byte
}

func (p *process) Arch() *target.Arch                     { return p.arch }
func (p *process) Files(string, *target.Mapping) []string { return nil }

func (p *process) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: codeBase, End: dataBase, Executable: true}, {Start: dataBase, End: memoryEnd}}, nil
}

func (p *process) ReadAt(into []byte, addr target.Addr) error {
	if addr < codeBase || addr > memoryEnd || len(into) > int(memoryEnd-addr) {
		return errors.New("not mapped")
	}
	copy(into, p.memory[addr:])
	return nil
}

// words says which words lie from each address on.
type words map[int][]uint64

func attach(d *Descriptor, memory words) (*object.Space, unwind.Runtime) {
	return attachOn(target.AMD64, d, memory)
}

func attachOn(arch *target.Arch, d *Descriptor, memory words) (*object.Space, unwind.Runtime) {
	p := &process{arch: arch}
	for addr, values := range memory {
		binary.Encode(p.memory[addr:], binary.LittleEndian, values)
	}
	space := object.NewSpace(p)
	return space, d.Attach(space)
}

func parse(t *testing.T, text string) *Descriptor {
	t.Helper()
	d, err := Parse("toy.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// start begins a walk at pc 0x1010, with sp at 0x3000, fp at 0x3010 and r15 at 0x2100.
func start(space *object.Space, runtimes ...unwind.Runtime) *unwind.Walk {
	var regs target.Registers
	regs.Set(target.RIP, codeBase+0x10)
	regs.Set(target.RSP, stackBase)
	regs.Set(target.RBP, stackBase+0x10)
	regs.Set(target.R15, dataBase+0x100)
	return walker(space, runtimes...).Start(regs, true)
}

func walker(space *object.Space, runtimes ...unwind.Runtime) *unwind.Walker {
	return &unwind.Walker{Space: space, Unwinders: unwind.WithRole[unwind.Unwinder](runtimes), Interpreters: unwind.WithRole[unwind.Interpreter](runtimes)}
}

// native stands for native code from 0x1f00 on, whose frames hold only a return address.
type native struct{}

func (native) Info() unwind.Info        { return unwind.Info{} }
func (native) Owns(pc target.Addr) bool { return pc >= 0x1f00 }
func (n native) Unwind(step *unwind.Step) (unwind.Activation, error) {
	return n, step.Return(step.Frame.SP)
}
func (native) Calls(*unwind.Frame) []unwind.Call { return []unwind.Call{{Function: "native"}} }

// backtrace gives a line for each frame, and one for the reason if the stack is cut short.
func backtrace(d *Descriptor, memory words) string {
	space, runtime := attach(d, memory)
	var lines []string
	walk := start(space, native{}, runtime)
	for walk.Next() {
		if frame := walk.Frame(); frame.Runtime != nil {
			lines = append(lines, fmt.Sprint(frame.PC, " ", report.Describe(&frame.Calls(space.Mem)[0])))
		}
	}
	if walk.Err() != nil {
		lines = append(lines, walk.Err().Error())
	}
	return strings.Join(lines, "\n")
}
