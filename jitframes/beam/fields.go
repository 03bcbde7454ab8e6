package beam

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/machine/isa"
)

// fields are the offsets in the emulator's structures.
type fields struct {
	layout.Set
	table layout.Table

	// The code of process_main gives these.
	stop, resume, state, current, loopSize, loopCentre layout.Field

	heap, heapEnd, locks, registered, registeredName layout.Field
	tableSlots, tableSize                            layout.Field
	pidIsSlot, pidBits, pidLowBits                   layout.Field
	atomCount, atomSegments, atomSize, atomText      layout.Field
	atomIsBinary                                     layout.Field
	dataRegisters, dataThread, dataProcess           layout.Field
	lineTable, calledExport, exportName, nifOwner    layout.Field
}

func (f *fields) init(release int) {
	t := layout.TableFor(release, 25, 27, 28, 29)
	f.table = t
	f.Add(&f.stop, "Process.stop")
	f.Add(&f.resume, "Process.i")
	f.Add(&f.state, "Process.state")
	f.Add(&f.current, "Process.current")
	f.Add(&f.loopSize, "process_main.frame_size")
	f.Add(&f.loopCentre, "ErtsSchedulerRegisters.x_reg_array")

	f.Add(&f.heap, "Process.heap", t.Of(128, 192, 192, 192))
	f.Add(&f.heapEnd, "Process.hend", t.Of(136, 200, 200, 200))
	f.Add(&f.locks, "Process.lock_from_state", t.Of(72))
	f.Add(&f.registered, "Process.reg", t.Of(48, 32, 32, 32))
	f.Add(&f.registeredName, "RegProc.name", t.Of(32))
	f.Add(&f.tableSlots, "ErtsPTab.tab", t.Of(192))
	f.Add(&f.tableSize, "ErtsPTab.max", t.Of(208))
	f.Add(&f.pidIsSlot, "Pid.holds_slot", t.Of(0, 1, 1, 1))
	f.Add(&f.pidBits, "Pid.bits", t.Of(28, 60, 60, 60))
	f.Add(&f.pidLowBits, "Pid.number_bits", t.Of(15, 28, 28, 28))
	f.Add(&f.atomCount, "IndexTable.entries", t.Of(116))
	f.Add(&f.atomSegments, "IndexTable.seg_table", t.Of(120))
	f.Add(&f.atomSize, "Atom.len", t.Of(24))
	f.Add(&f.atomText, "Atom.name", t.Of(32))
	f.Add(&f.atomIsBinary, "Atom.name_is_binary", t.Of(0, 0, 1, 1))
	f.Add(&f.dataRegisters, "ErtsSchedulerData.registers", t.Of(0))
	f.Add(&f.dataThread, "ErtsSchedulerData.tid", t.Of(32))
	f.Add(&f.dataProcess, "ErtsSchedulerData.current_process", t.Of(168))
	f.Add(&f.lineTable, "BeamCodeHeader.line_table", t.Of(72))
	f.Add(&f.calledExport, "ErtsSchedulerRegisters.TMP_MEM2", t.Of(16))
	f.Add(&f.exportName, "Export.mfa", t.Of(56, 64, 64, 64))
	f.Add(&f.nifOwner, "ErtsNativeFunc.m", t.Of(24))
}

// Layout implements unwind.Versioned.
func (r *runtime) Layout() (string, *layout.Set) {
	if !r.fields.table.Known() {
		return "no table for this version", nil
	}
	if err := r.ready(); err != nil {
		return err.Error(), &r.fields.Set
	}
	return "a table for the version, and the scheduler's generated code", &r.fields.Set
}

// probe reads the offsets that move between a version's releases off the code of process_main.
func (r *runtime) probe() error {
	list, f := r.code(), &r.fields
	if list.loop == nil || list.exit == 0 {
		return cmp.Or(list.err, errors.New("the emulator has not listed its scheduler's code"))
	}
	required := func() error { return layout.Require(f.stop, f.resume, f.state, f.current, f.loopSize, f.loopCentre) }
	if required() == nil {
		return nil
	}
	found, sp := map[*layout.Field]int64{}, r.space.Arch.SP
	var loaded int64
	fault := r.mem.TrackReadFaults(func() {
		for in := range r.instructions(list.loop.start, list.loop.end) {
			for _, c := range in.Changes {
				inProcess := c.A.Reg == r.regProcess && c.A.Scale == 0
				switch {
				case c.Op == isa.Subtract && c.Reg == sp:
					found[&f.loopSize] = c.B.Offset
				case c.Op == isa.Move && c.Reg == r.regScheduler && c.A.Reg == sp:
					found[&f.loopCentre] = c.A.Offset
				case c.Op == isa.Load && inProcess && c.Reg == sp:
					found[&f.stop] = c.A.Offset
				case c.Op == isa.Load && inProcess:
					loaded = c.A.Offset
				case c.Op == isa.And && c.B == isa.Constant(exitingFlag):
					found[&f.state] = loaded
				case c.Op == isa.Store && inProcess && c.B == isa.Operand{Reg: r.regResume}:
					found[&f.resume] = c.A.Offset
				case c.Op == isa.Store && inProcess && c.B == isa.Constant(0):
					found[&f.current] = c.A.Offset // the last, as the arity is cleared first
				}
			}
		}
	})
	if fault != nil {
		return fault
	}
	for field, value := range found {
		field.Fill(layout.Probe.Gives(int(value)))
	}
	if err := required(); err != nil {
		return fmt.Errorf("the scheduler's code at %v is not of a known kind: %w", list.loop.start, err)
	}
	return nil
}
