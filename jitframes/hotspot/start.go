package hotspot

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	fields "github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/unwind"
)

var errNotStarted = errors.New("the JVM has not started")

// start reads the tables, once the JVM has a code cache. Before that they may not be filled in.
func (r *runtime) start() error {
	if r.tables != nil {
		return nil
	}
	return r.attempt.Get(r.mem, func() error {
		// Until the dynamic linker is done, the tables' pointers are not relocated.
		structs, _ := r.module.Lookup(tablePrefix + "Structs")
		if first, err := r.mem.Word(structs.Addr); err == nil && !r.module.Contains(first) {
			return errNotStarted
		}
		t, err := readTables(r.mem, r.module)
		if err != nil {
			return fmt.Errorf("its tables cannot be read: %w", err)
		}
		return r.adopt(t)
	})
}

func (r *runtime) adopt(t *tables) error {
	in := reader{r.mem.Reader(), t}
	reserved := span{in.pointer(0, "CodeCache::_low_bound"), in.pointer(0, "CodeCache::_high_bound")}
	switch {
	case len(t.fields) == 0, in.Err() == nil && (reserved.start == 0 || reserved.end == 0):
		return errNotStarted
	case in.Err() != nil:
		return in.Err()
	}
	if slot, found := t.constants["frame::interpreter_frame_sender_sp_offset"]; found && slot*wordSize != senderSPSlot {
		return errors.New("its interpreted frames have an unknown layout")
	}
	r.tables, r.reserved = t, reserved
	if r.major = int(r.reader().int(0, "Abstract_VM_Version::_vm_major_version")); r.major == 0 {
		r.major = math.MaxInt // only a JDK yet to come can lack it
	}
	r.version, _, _ = strings.Cut(r.reader().text(0, "Abstract_VM_Version::_s_vm_release"), "+")
	return nil
}

func (r *runtime) Info() unwind.Info {
	err := r.start()
	info := unwind.Info{Name: runtimeName, Version: r.version, Module: r.module.Path, RoutineSignal: "SIGSEGV"}
	switch {
	case errors.Is(err, errNotStarted):
	case err != nil:
		info.Unsupported = "Java frames are unknown, as " + err.Error()
	case len(r.tables.missed) > 0:
		info.Unsupported = "some frames, names or lines are missing, as this JVM does not describe " +
			strings.Join(slices.Sorted(maps.Keys(r.tables.missed)), ", ")
	}
	return info
}

func (r *runtime) Layout() (string, *fields.Set) {
	if err := r.start(); err != nil {
		return "none, as " + err.Error(), nil
	}
	return fmt.Sprintf("the JVM's own %s* tables", tablePrefix), nil
}

// Prepare reads the tables, which a running JVM does not change.
func (r *runtime) Prepare() { _ = r.start() }
