package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/descriptor"
)

func init() { register("descriptor-step", benchDescriptorStep) }

// A made-up process: code, a table with a row for each function, and a stack
// with a frame for each. A frame is a descriptor word and a return address.
const (
	stepFunctions = 100_000
	stepUnit      = 16 // the size of a function, a row and a frame
	stepCode      = 0x20_0000
	stepTable     = 0x40_0000
	stepStack     = 0x60_0000
	stepEnd       = 0x80_0000
)

const stepDescriptor = `
carry = { kind = 1 }
const = { header_size = [0, 8] }
let = { word = "u64(sp)" }
[code]
rows = { at = 0x40_0000, count = 100_000, stride = 16 }
range = ["u64(row)", "u64(row + 8)"]
[[frame]]
when = "offset == 0"
cfa = "sp + 8"
saved = { pc = -8 }
[[frame]]
when = "kind == 0"
outermost = true
[[frame]]
cfa = "sp + header_size[kind] + (word >> 8)"
saved = { pc = -8 }
caller = { kind = "word & 15" }
keep = ["callee-saved"]
`

type stepProcess []byte

func (stepProcess) Arch() *target.Arch                     { return target.AMD64 }
func (stepProcess) Files(string, *target.Mapping) []string { return nil }

func (stepProcess) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: stepCode, End: stepTable, Executable: true}, {Start: stepTable, End: stepEnd}}, nil
}

func (p stepProcess) ReadAt(into []byte, addr target.Addr) error {
	if addr >= stepEnd || copy(into, p[addr:]) < len(into) {
		return errors.New("not mapped")
	}
	return nil
}

func newStepProcess() stepProcess {
	const scatter = 7919 // a prime, so that the calls visit every function out of order
	p := make(stepProcess, stepEnd)
	put := func(addr, value int) { binary.LittleEndian.PutUint64(p[addr:], uint64(value)) }
	for i := range stepFunctions {
		at := i * stepUnit
		put(stepTable+at, stepCode+at)
		put(stepTable+at+8, stepCode+at+stepUnit)
		put(stepStack+at+8, stepCode+at*scatter%(stepFunctions*stepUnit)+5)
		if i < stepFunctions-1 {
			put(stepStack+at, 8<<8|1)
		} else {
			put(stepStack+at, 8<<8) // the caller is the outermost
		}
	}
	return p
}

func benchDescriptorStep(*workspace) ([]comparison, error) {
	d, err := descriptor.Parse("bench.toml", []byte(stepDescriptor))
	if err != nil {
		return nil, err
	}
	space := object.NewSpace(newStepProcess())
	walker := &unwind.Walker{Space: space, Unwinders: []unwind.Unwinder{d.Attach(space).(unwind.Unwinder)}}
	var regs target.Registers
	regs.Set(space.Arch.PC, stepCode+1)
	regs.Set(space.Arch.SP, stepStack)
	// Of a thread that is read without a stop, no other register is known.
	asleep := regs
	regs.Set(space.Arch.FP, 0)

	walkAll := func(regs target.Registers) error {
		walk, frames := walker.Start(regs, true), 0
		for walk.Next() {
			frames++
		}
		if frames != stepFunctions+1 || walk.Err() != nil {
			return fmt.Errorf("the walk ended after %d frames: %v", frames, walk.Err())
		}
		return nil
	}
	readAll := func() error {
		r := space.Mem.Reader()
		for sp := target.Addr(stepStack); sp < stepStack+stepFunctions*stepUnit; sp += stepUnit {
			r.Word(sp)
			r.Word(sp + target.WordSize)
		}
		return r.Err()
	}
	return []comparison{{
		what: "one step, 100,000 code ranges", against: "its reads alone",
		ours: perStep(func() error { return walkAll(regs) }), peer: perStep(readAll), goal: addsAtMost(time.Microsecond),
	}, {
		what: "the same in a sleeping thread", against: "its reads alone",
		ours: perStep(func() error { return walkAll(asleep) }), peer: perStep(readAll),
	}}, nil
}

// perStep measures work in this process, and shares its CPU time among the steps.
func perStep(work func() error) measurement {
	return func() (cost, error) {
		var before, after unix.Timespec
		err := errors.Join(unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &before), work(),
			unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &after))
		return cost{cpu: time.Duration(after.Nano()-before.Nano()) / stepFunctions}, err
	}
}
