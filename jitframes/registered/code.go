// Package registered unwinds code that its compiler has announced in the
// process itself. There are four such channels.
//
// For exceptions to pass through its code, a JIT gives an .eh_frame section to
// libgcc's __register_frame. libgcc keeps a record of each, in two lists or,
// since GCC 13, in B-trees:
//
//	.bss -> record -> record -> ...        .bss -> node -> leaf -> record
//	          '-> CIE, FDE, FDE, ..., 0
//
// For debuggers, a JIT links ELF objects into a list that starts at
// __jit_debug_descriptor. Their section headers hold load addresses, and they
// may have symbols, call frame information and DWARF.
//
// For garbage collectors, LLVM writes each function's frame size into the
// module's .llvm_stackmaps section, with the return addresses at which it holds.
//
// A JIT that links libjitbt may name its code and load descriptors there. The
// library keeps both in its variable jitbt_registry.
package registered

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Code is the generated code that is registered with libgcc or on gdb's list.
// It reads nothing until it is asked about a pc outside every module's code.
type Code struct {
	space   *object.Space
	libgcc  *libgcc
	gdbList *gdbList
	rules   target.Cache[target.Addr, *rule]
	// ruleless holds whether an entry without a rule is registered for a pc.
	ruleless target.Cache[target.Addr, bool]
	names    target.Cache[target.Addr, []unwind.Call]
}

// A rule is the call frame information for one pc.
type rule struct {
	unwind.Rule
	err    error
	origin string
	// listed means that it comes from an object on gdb's list.
	listed bool
}

// New returns the registered code of a process.
func New(space *object.Space) *Code {
	return &Code{space: space, libgcc: newLibgcc(space), gdbList: newGDBList(space)}
}

// Info implements unwind.Runtime.
func (c *Code) Info() unwind.Info {
	return unwind.Info{Name: unwind.Generated.Runtime, Module: "registered code"}
}

// Owns reports whether call frame information is registered for pc.
func (c *Code) Owns(pc target.Addr) bool {
	return !c.isNative(pc) && (c.rule(pc) != nil || c.isRuleless(pc))
}

func (c *Code) isNative(pc target.Addr) bool { return c.space.ModuleOfCode(pc) != nil }

// rule returns nil if nothing that gives a caller is registered for pc at this stop.
func (c *Code) rule(pc target.Addr) *rule {
	return c.rules.Get(c.space.Mem, pc, func() *rule {
		if entry, ok := c.gdbList.objectAt(pc).entry(pc); ok {
			if found := c.newRule(entry, pc, "an object on gdb's JIT list"); found != nil {
				found.listed = true
				return found
			}
		}
		if entry, ok := c.libgcc.entry(pc); ok {
			return c.newRule(entry, pc, "an .eh_frame that is registered with libgcc")
		}
		return nil
	})
}

// newRule returns nil for an entry that does not say where the caller is. LuaJIT
// registers such entries, only to name the routine that handles its exceptions.
func (c *Code) newRule(entry dwarfcfi.Entry, pc target.Addr, origin string) *rule {
	found, err := unwind.NewRule(entry, pc, 0)
	if err != nil {
		err = fmt.Errorf("damaged unwind information for %v in %s: %w", pc, origin, err)
	} else if !found.IsComplete(c.space.Arch) {
		return nil
	}
	return &rule{Rule: found, err: err, origin: origin}
}

// Unwind implements unwind.Unwinder.
func (c *Code) Unwind(step *unwind.Step) (unwind.Activation, error) {
	found := c.rule(step.Frame.LookupPC())
	if found == nil {
		if c.isRuleless(step.Frame.LookupPC()) {
			return c, c.unwindTrace(step)
		}
		return nil, unwind.ErrDeclined
	}
	if found.err != nil {
		return c, found.err
	}
	step.Frame.Via = unwind.ViaCFI
	if step.Tracing() {
		step.Notef("the code is described by %s", found.origin)
	}
	return c, found.Apply(step)
}

var namelessCalls = []unwind.Call{unwind.Generated}

// Calls implements unwind.Activation. The pc alone names a frame.
func (c *Code) Calls(frame *unwind.Frame) []unwind.Call {
	if calls := c.Name(frame.LookupPC()); calls != nil {
		return calls
	}
	return namelessCalls
}

// Name lists the calls at pc, innermost first, as an object on gdb's list has
// them. It returns nil if none names pc.
func (c *Code) Name(pc target.Addr) []unwind.Call {
	if c.isNative(pc) {
		return nil
	}
	return c.names.Get(c.space.Mem, pc, func() []unwind.Call {
		listed := c.gdbList.objectAt(pc)
		places := listed.locate(pc)
		if len(places) == 0 || len(places) == 1 && places[0] == (object.Location{}) {
			return nil
		}
		call := unwind.Generated
		call.Kind = cmp.Or(listed.open().LanguageAt(pc), call.Kind)
		return call.At(places)
	})
}

// Code returns the bounds of the function at pc, as an object on gdb's list has them.
func (c *Code) Code(pc target.Addr) unwind.Code {
	entry, _ := c.gdbList.objectAt(pc).entry(pc)
	return unwind.Code{Start: target.Addr(entry.Start), End: target.Addr(entry.End)}
}

// KnownToGDB reports whether gdb unwinds and names pc by itself, from an object on its list.
func (c *Code) KnownToGDB(pc target.Addr) bool {
	if c.isNative(pc) {
		return false
	}
	listed := c.gdbList.objectAt(pc)
	if _, described := listed.entry(pc); !described || !listed.watched {
		return false
	}
	found := c.rule(pc)
	inOwnLanguage := func(call unwind.Call) bool { return call.Kind != unwind.Generated.Kind }
	return found != nil && found.listed && !slices.ContainsFunc(c.Name(pc), inOwnLanguage)
}

// Status says what is registered, a line for each channel that is in use.
func (c *Code) Status() []string {
	var lines []string
	if count := c.libgcc.records.count(); count > 0 {
		lines = append(lines, fmt.Sprintf("Unwind tables registered with libgcc: %d", count))
	}
	if count := c.gdbList.objects.count(); count > 0 {
		lines = append(lines, fmt.Sprintf("Objects on gdb's JIT list: %d", count))
	}
	return lines
}
