package golang

import (
	"errors"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// globals has the addresses of the runtime's variables that have been found so far.
type globals struct{ allGs, allMs, waitReasons addr }

// find returns the one address among those in a function that passes a test, and keeps it in known.
func (r *runtime) find(in *target.Reader, known *addr, what, function string, passes func(at addr, all []addr) bool) addr {
	if *known != 0 {
		return *known
	}
	all := slices.Compact(slices.Sorted(slices.Values(r.addressesIn(function))))
	var passed []addr
	fault := r.mem.TrackReadFaults(func() {
		passed = slices.DeleteFunc(slices.Clone(all), func(at addr) bool { return !passes(at, all) })
	})
	if len(passed) != 1 {
		in.Fail(fault)
		in.Fail(errors.New("Go's list of " + what + " was not found"))
		return 0
	}
	*known = passed[0]
	return *known
}

// allGs returns the address of the slice of goroutines. It is the only slice that allgadd appends to.
func (r *runtime) allGs(in *target.Reader) addr {
	return r.find(in, &r.globals.allGs, "goroutines", "runtime.allgadd", func(at addr, all []addr) bool {
		return slices.Contains(all, at+target.WordSize) && slices.Contains(all, at+2*target.WordSize)
	})
}

// allMs returns the address of the head of the list of threads. Each has a g for signals that leads back to it.
func (r *runtime) allMs(in *target.Reader) addr {
	l := r.layout()
	return r.find(in, &r.globals.allMs, "threads", "runtime.mcommoninit", func(at addr, _ []addr) bool {
		probe := r.mem.Reader()
		m := probe.Word(at)
		return m != 0 && probe.Word(l.g.m.At(probe, probe.Word(l.m.signalG.At(probe, m)))) == m && probe.Err() == nil
	})
}

const stringSize = 2 * target.WordSize

// waitReason returns the runtime's own words for one, which it prints in a goroutine's header.
func (r *runtime) waitReason(number uint8) string {
	return r.reasons.Get(r.mem, number, func() string {
		in := r.mem.Reader()
		table := r.find(in, &r.globals.waitReasons, "reasons to wait", "runtime.goroutineheader", func(at addr, _ []addr) bool {
			return r.constantString(at+stringSize) == "GC assist marking"
		})
		if in.Err() != nil {
			return ""
		}
		return r.constantString(table + addr(number)*stringSize)
	})
}

// constantString returns the text of a short string that the module holds, or nothing.
func (r *runtime) constantString(header addr) string {
	const longest = 100
	in := r.mem.Reader()
	at, length := in.Word(header), in.Word(header+target.WordSize)
	if length > longest || in.Err() != nil {
		return ""
	}
	return string(r.module.Bytes(at, int(length)))
}
