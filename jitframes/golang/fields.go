package golang

import (
	"errors"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/jitframes/golang/internal/types"
)

// versions are those whose ways of changing stacks, and whose states of a goroutine, are known.
var versions = []string{"1.19", "1.20", "1.21", "1.22", "1.23", "1.24", "1.25", "1.26"}

var errUnknownVersion = errors.New("this version of Go is not supported")

// funcDataField is the offset of gofunc in the module data, which has no description in the program.
func funcDataField(version layout.Table) layout.Field {
	return version.Of(304, 320, 320, 320, 320, 320, 320, 320)
}

const ownTypes layout.Origin = "the program's own types"

type fields struct {
	layout.Set
	funcData layout.Field
	g        struct {
		stackLow, stackHigh, m, lockedM   layout.Field
		sp, pc, syscallSP, syscallPC      layout.Field
		status, id, waitReason, firstWait layout.Field
	}
	m    struct{ g0, signalG, current, locked, next layout.Field }
	wait struct{ channel, next layout.Field }
}

// layout needs the text. Its fields are missing where the types cannot be read.
func (r *runtime) layout() *fields {
	if r.fields != nil {
		return r.fields
	}
	return r.foundFields.Get(r.mem, func() (l *fields) {
		if r.mem.TrackReadFaults(func() { l = r.readFields() }) == nil && l.g.id.Known() {
			r.fields = l
		}
		return l
	})
}

func (r *runtime) readFields() *fields {
	l, in, g := new(fields), r.mem.Reader(), r.typeOfG()
	row := func(f *layout.Field, of types.Struct, name, path string) {
		l.Add(f, name+"."+path, ownTypes.GivesIf(of.Offset(in, path)))
	}
	l.Add(&l.funcData, "moduledata.gofunc", funcDataField(r.version))
	row(&l.g.stackLow, g, "g", "stack.lo")
	row(&l.g.stackHigh, g, "g", "stack.hi")
	row(&l.g.sp, g, "g", "sched.sp")
	row(&l.g.pc, g, "g", "sched.pc")
	row(&l.g.m, g, "g", "m")
	row(&l.g.lockedM, g, "g", "lockedm")
	row(&l.g.syscallSP, g, "g", "syscallsp")
	row(&l.g.syscallPC, g, "g", "syscallpc")
	row(&l.g.status, g, "g", "atomicstatus")
	row(&l.g.id, g, "g", "goid")
	row(&l.g.waitReason, g, "g", "waitreason")
	row(&l.g.firstWait, g, "g", "waiting")
	m := g.Of(in, "m")
	row(&l.m.g0, m, "m", "g0")
	row(&l.m.signalG, m, "m", "gsignal")
	row(&l.m.current, m, "m", "curg")
	row(&l.m.locked, m, "m", "lockedg")
	row(&l.m.next, m, "m", "alllink")
	wait := g.Of(in, "waiting")
	row(&l.wait.channel, wait, "sudog", "c")
	row(&l.wait.next, wait, "sudog", "waitlink")
	return l
}

// typeOfG is the type that the runtime gives to the allocator when it makes a goroutine.
func (r *runtime) typeOfG() types.Struct {
	for _, at := range r.addressesIn("runtime.malg") {
		in := r.mem.Reader()
		found := types.Read(in, at)
		if _, ok := found.Offset(in, "goid"); ok {
			return found
		}
	}
	return nil
}
