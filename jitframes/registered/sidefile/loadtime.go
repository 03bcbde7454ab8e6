package sidefile

import (
	"bytes"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	auxLoaderBase = 7 // AT_BASE
	// clockDrift is by one part in how many the counter's rate may differ from the one measured.
	clockDrift = 10_000
)

// loadTime says when a live process's dynamic loader began to run. The first thing that
// glibc's does on x86-64 is to store the CPU's time-stamp counter, for LD_DEBUG=statistics.
func loadTime(space *object.Space, loader target.Addr) (span, bool) {
	if space.Arch != target.AMD64 || target.Host != target.AMD64 {
		return span{}, false
	}
	then, err := space.Mem.Uint(loaderStamp(space, loader), target.WordSize)
	if err != nil || then == 0 {
		return span{}, false
	}
	first := readCounter()
	time.Sleep(2 * time.Millisecond)
	last := readCounter()
	if then > first.count || last.count <= first.count {
		return span{}, false
	}
	interval := last.at.Sub(first.at)
	age := time.Duration(float64(last.count-then) / float64(last.count-first.count) * float64(interval))
	doubt := age/clockDrift + time.Duration(float64(age)*float64(first.doubt+last.doubt)/float64(interval))
	// The counter may have stood still while the machine was suspended.
	var awake, up unix.Timespec
	if unix.ClockGettime(unix.CLOCK_MONOTONIC, &awake) != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return span{}, false
	}
	suspended := time.Duration(up.Nano() - awake.Nano())
	at := last.at.Add(-age).Round(0)
	return span{at.Add(-doubt - suspended), at.Add(doubt)}, true
}

// A reading is the counter's value at a time, give or take doubt.
type reading struct {
	count uint64
	at    time.Time
	doubt time.Duration
}

// readCounter takes the best of a few readings, as any may be interrupted.
func readCounter() (best reading) {
	for i := range 16 {
		before, count, after := time.Now(), timeStampCounter(), time.Now()
		if doubt := after.Sub(before) / 2; i == 0 || doubt < best.doubt {
			best = reading{count, before.Add(doubt), doubt}
		}
	}
	return best
}

// loaderStamp finds the variable by the code that sets it, since the loader has no symbols.
// It is the first global to get rax or rdx after they are joined, in the function that the entry point calls.
func loaderStamp(space *object.Space, base target.Addr) target.Addr {
	const entryOffset, reach = 24, 64 // of e_entry, and in instructions
	rdtsc, joins := []byte{0x0f, 0x31}, [][]byte{{0x48, 0x09, 0xd0}, {0x48, 0x09, 0xc2}}
	entry, err := space.Mem.Word(base + entryOffset)
	if base == 0 || err != nil {
		return 0
	}
	code, hasRead, stamp := machine.For(space.Arch, space.Mem), false, isa.Zero
	for i, pc := 0, base+entry; i < reach; i++ {
		in := code.Decode(pc, nil)
		text, _ := space.Mem.Bytes(pc, int(in.Next-pc))
		for _, change := range in.Changes {
			if change.Op == isa.Store && change.A.Reg == isa.Zero && change.B.Reg == stamp && stamp != isa.Zero {
				return target.Addr(change.A.Offset)
			}
		}
		switch pc = in.Next; {
		case bytes.Equal(text, rdtsc):
			hasRead = true
		case hasRead && bytes.Equal(text, joins[0]):
			stamp = target.RAX
		case hasRead && bytes.Equal(text, joins[1]):
			stamp = target.RDX
		case in.Control == isa.Call && in.To.Reg == isa.Zero && !hasRead:
			pc = target.Addr(in.To.Offset)
		case in.Control != isa.Continue && in.Control != isa.Branch:
			return 0
		}
	}
	return 0
}
