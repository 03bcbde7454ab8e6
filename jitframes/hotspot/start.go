package hotspot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/java"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

var errNotStarted = errors.New("the JVM has not started")

// start reads the tables, once the JVM has a code cache. Before that they may not be filled in.
func (r *runtime) start() error {
	if r.tables != nil {
		return nil
	}
	return r.attempt.Get(r.mem, func() error {
		// Until the dynamic linker is done, the tables' pointers are not relocated.
		structs, _ := r.module.Lookup(vm.TablePrefix + "Structs")
		if first, err := r.mem.Word(structs.Addr); err == nil && !r.module.Contains(first) {
			return errNotStarted
		}
		t, err := vm.ReadTables(r.mem, r.module)
		if err != nil {
			return fmt.Errorf("its tables cannot be read: %w", err)
		}
		return r.adopt(t)
	})
}

func (r *runtime) adopt(t *vm.Tables) error {
	in := t.Reader(r.mem)
	reserved := span{Start: in.Pointer(0, "CodeCache::_low_bound"), End: in.Pointer(0, "CodeCache::_high_bound")}
	major := in.Int(0, "Abstract_VM_Version::_vm_major_version")
	switch {
	case len(t.Entries) == 0, in.Err() == nil && (reserved.Start == 0 || reserved.End == 0 || major == 0):
		return errNotStarted
	case in.Err() != nil:
		return in.Err()
	}
	if c := r.conv; c != nil {
		// The JVM gives some of these, in words, and must then agree.
		slots := []int64{c.senderSPSlot, c.methodSlot, c.localsSlot, c.bcpSlot, c.callWrapperSlot}
		for i, name := range []string{"interpreter_frame_sender_sp", "interpreter_frame_method", "interpreter_frame_locals", "interpreter_frame_bcp", "entry_frame_call_wrapper"} {
			if words := int(slots[i] / wordSize); !t.Need("frame::"+name+"_offset", vm.OwnTable.Gives(words)).Is(words) {
				return fmt.Errorf("its frames have an unknown layout: frame::%s_offset is not %d", name, words)
			}
		}
	}
	t.Major = int(major)
	r.tables, r.reserved, r.heap = t, reserved, heap.New(r.mem, t)
	r.values = java.New(r.space, r.heap)
	r.mem.Probe(func() { r.version, _, _ = strings.Cut(in.Text(0, "Abstract_VM_Version::_s_vm_release"), "+") })
	return nil
}

func (r *runtime) Info() unwind.Info {
	err := r.start()
	info := unwind.Info{Name: runtimeName, Version: r.version, Module: r.module.Path, RoutineSignal: "SIGSEGV"}
	switch {
	case errors.Is(err, errNotStarted):
	case err != nil:
		info.Unsupported = "Java frames are unknown, as " + err.Error()
	case r.tables.Names("") != nil:
		info.Unsupported = "some frames, names or lines are missing, as this JVM does not describe " +
			strings.Join(slices.Sorted(slices.Values(r.tables.Names(""))), ", ")
	}
	return info
}

func (r *runtime) Layout() (string, *layout.Set) {
	if err := r.start(); err != nil {
		return "none, as " + err.Error(), nil
	}
	return fmt.Sprintf("the JVM's own %s* tables; these fields have been needed so far", vm.TablePrefix), &r.tables.Set
}

// Prepare reads the tables and the places of the options, which a running JVM does not change.
func (r *runtime) Prepare() {
	if r.start() == nil {
		r.reader().FlagAt("UseCompiler")
	}
}
