package cpython

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/cpython/internal/heap"
)

// asyncio keeps each interpreter's tasks in a WeakSet, and those that are taking an eager first step
// in a set. From 3.14 the tasks of its C module are on rings instead: one for each thread state,
// and one for the interpreter, which inherits those of a thread that ends.

var errClearingModules = errors.New("the interpreter is shutting down, and may have let go of asyncio's list of tasks")

// A taskList gathers tasks from each place that has some. A failure in one does not cost the others.
type taskList struct {
	*runtime
	tasks []addr
	err   error
}

// listTasks returns the tasks of all interpreters by address, and says why some may be missing.
func (r *runtime) listTasks() ([]addr, error) {
	list := &taskList{runtime: r}
	list.try(func(in heap.Reader) {
		for interpreter := range r.eachInterpreter(in) {
			list.try(func(in heap.Reader) { list.addInterpreter(in, interpreter) })
		}
	})
	slices.Sort(list.tasks)
	return slices.Compact(list.tasks), list.err
}

func (t *taskList) try(read func(heap.Reader)) {
	in := t.heap.Reader()
	if read(in); in.Err() != nil {
		t.err = cmp.Or(t.err, fmt.Errorf("asyncio's tasks cannot be listed: %w", in.Err()))
	}
}

func (t *taskList) addInterpreter(in heap.Reader, interpreter addr) {
	inPython, inC := in.Module(interpreter, "asyncio.tasks"), in.Module(interpreter, "_asyncio")
	if inPython == 0 && inC == 0 && in.Field(t.state, t.layout.Runtime.Finalizing) != 0 {
		t.err = cmp.Or(t.err, errClearingModules)
	}
	// Both modules may have the same sets. One that is still being imported has none, and no tasks either.
	seen := map[addr]bool{0: true}
	for _, module := range []addr{inPython, inC} {
		if module == 0 {
			continue
		}
		for _, name := range []string{"_all_tasks", "_scheduled_tasks", "_eager_tasks"} {
			if set := in.OrZero(in.Attribute(module, name)); !seen[set] {
				seen[set] = true
				t.addSet(set)
			}
		}
	}
	// The version that has a pointer to a frame's stack is the one that has rings.
	if inC != 0 && t.layout.Containers.Stack.Pointer.Known() {
		t.try(func(in heap.Reader) { t.addRegistered(in, inC) })
		t.addRings(in, interpreter, inC)
	}
}

func (t *taskList) addSet(set addr) {
	t.try(func(in heap.Reader) {
		if in.TypeName(set) == "WeakSet" {
			t.tasks = append(t.tasks, in.WeakSetItems(set)...)
		} else {
			t.tasks = append(t.tasks, in.SetItems(set)...)
		}
	})
}

// addRegistered adds the tasks that other libraries have made. Their two sets are among the
// first words of the C module's state, and have no names.
func (t *taskList) addRegistered(in heap.Reader, module addr) {
	const maxWords = 16
	state := in.Field(module, t.layout.Containers.Module.State)
	for at := state; at < state+maxWords*target.WordSize; at += target.WordSize {
		object := in.Word(at)
		if object == 0 { // the module is still being imported
			return
		} else if in.TypeName(object) == "WeakSet" {
			t.addSet(object)
			if eager := in.Word(at + target.WordSize); eager != 0 {
				t.addSet(eager)
			}
			return
		}
	}
	in.Failf("the state of _asyncio has no set of tasks")
}

// The words of the section in which the C module publishes its offsets.
const (
	debugSection = ".AsyncioDebug"

	debugTaskNode, debugInterpreterRing, debugRunningTask, debugThreadRing, debugWords = 6, 8, 11, 12, 13
)

func (r *runtime) debugOffsets(in heap.Reader, module addr) (offsets [debugWords]addr) {
	// A built-in function starts with the address of its definition, which lies in the file of its module.
	definition := in.Field(in.Expect(in.Attribute(module, "_get_running_loop"), "builtin_function_or_method"), r.layout.Containers.HeaderSize)
	var section []byte
	if file := r.space.Module(definition); file != nil {
		section, _ = file.Section(debugSection)
	}
	if len(section) != debugWords*target.WordSize {
		in.Failf("the file of _asyncio is missing, or has no known %s section", debugSection)
		return offsets
	}
	for i := range offsets {
		offsets[i] = addr(binary.LittleEndian.Uint64(section[i*target.WordSize:]))
	}
	return offsets
}

func (t *taskList) addRings(in heap.Reader, interpreter, module addr) {
	offsets := t.debugOffsets(in, module)
	if in.Err() != nil {
		return
	}
	t.addRing(interpreter+offsets[debugInterpreterRing], offsets[debugTaskNode])
	for state := range t.statesIn(in, interpreter, limits.Threads) {
		t.addRing(state+offsets[debugThreadRing], offsets[debugTaskNode])
	}
}

// addRing follows nodes that lie at an offset in their tasks, and start with the address of the next.
func (t *taskList) addRing(head, offset addr) {
	t.try(func(in heap.Reader) {
		// Each node also has the address of the one before it, so a ring that passes this check ends at its head.
		for previous, node := head, in.Word(head); node != head && in.Err() == nil; previous, node = node, in.Word(node) {
			if in.Word(node+target.WordSize) != previous || len(t.tasks) >= limits.Frames {
				in.Failf("the list at %v is broken, or is being changed", head)
				return
			}
			t.tasks = append(t.tasks, node-offset)
		}
	})
}
