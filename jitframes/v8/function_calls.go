package v8

import (
	"errors"

	"github.com/jitbt/jitbt/internal/unwind"
)

// A callee here is a JSFunction or a SharedFunctionInfo. A call says in its note
// what could not be read, so none of these fails a chain of reads.

var errNoPosition = errors.New("the code has no position here")

const noScriptOffset = -1

// callAt describes a call that is at an offset in its script, or negative if that is unknown.
func (r *runtime) callAt(callee addr, kind string, scriptOffset int) unwind.Call {
	return r.locatedCall(callee, kind, func(*function) (int, error) {
		if scriptOffset < 0 {
			return 0, errNoPosition
		}
		return scriptOffset, nil
	})
}

// callAtBytecode describes a call that is at an offset in its bytecode, or at functionEntry.
func (r *runtime) callAtBytecode(callee addr, kind string, offset int) unwind.Call {
	return r.locatedCall(callee, kind, func(f *function) (int, error) {
		return r.bytecodeOf(f.shared).scriptOffset(offset)
	})
}

func (r *runtime) locatedCall(callee addr, kind string, locate func(*function) (scriptOffset int, err error)) unwind.Call {
	f := r.function(callee)
	call := f.call(kind)
	if f.script == nil {
		return call
	}
	offset, err := locate(f)
	if err == nil {
		call.Line, err = r.lineAt(f.script, offset)
	}
	call.DoubtIf(unwind.Line, err)
	return call
}

// calleeAt returns the function slot of the script frame at fp, or zero.
func (r *runtime) calleeAt(fp addr) addr { return r.heap().Word(fp.Add(r.layout.functionSlot)) }

// interpretedCall describes the Ignition frame at fp, by the offset that it last saved.
func (r *runtime) interpretedCall(fp addr) unwind.Call {
	return r.interpretedCallAt(fp, smiValue(r.heap().Word(fp.Add(r.layout.bytecodeOffsetSlot))))
}

// interpretedCallAt describes the Ignition frame at fp. The interpreter counts its
// place from the tagged bytecode array.
func (r *runtime) interpretedCallAt(fp addr, place int) unwind.Call {
	call := r.locatedCall(r.calleeAt(fp), string(interpreterCode), func(*function) (int, error) {
		return r.bytecodeAt(fp).scriptOffset(place + heapTag - r.layout.names.bytecode.bytes)
	})
	call.Scope = r.frameScope(fp)
	return call
}

// sparkplugCall describes the Sparkplug frame at fp, whose code has a table of
// bytecode offsets and is running the instruction that covers pcOffset.
func (r *runtime) sparkplugCall(fp, table addr, pcOffset int) unwind.Call {
	call := r.locatedCall(r.calleeAt(fp), string(baselineCode), func(*function) (int, error) {
		return r.sparkplugPosition(r.bytecodeAt(fp), table, pcOffset)
	})
	call.Scope = r.frameScope(fp)
	return call
}

// builtinCall describes the script frame at fp, which a builtin made.
func (r *runtime) builtinCall(fp addr) unwind.Call {
	call := r.callAt(r.calleeAt(fp), builtinTier, noScriptOffset)
	call.Scope = r.frameScope(fp)
	return call
}
