package v8

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/heap"
	"github.com/jitbt/jitbt/jitframes/v8/internal/trace"
)

// With --abort-on-uncaught-exception, V8 aborts at a throw that nothing will catch, and node
// aborts in the function by which its own scripts give up on a rejection or a module. Both
// have just made a message about the exception. Only the stack tells these from other crashes.

const (
	osAbort = "_ZN2v84base2OS5AbortEv"
	// The function that aborts at a throw has a name that holds throwAborter, and prints throwFormat.
	throwAborter, throwFormat = "CreateMessageOrAbort", "%s\n\nFROM\n\x00"
	nodeAborter               = "triggerUncaughtException("
	// maxNativeFrames reaches from the abort to the script, through a parser's recursion.
	maxNativeFrames = 1 << 14
	maxMessage      = 4096
)

// Uncaught implements unwind.Thrower.
func (r *runtime) Uncaught(walker *unwind.Walker, frames []unwind.Frame) (found *unwind.Exception) {
	if !r.layout.ReadsHeap() {
		return nil
	}
	at := slices.IndexFunc(frames, func(f unwind.Frame) bool { return f.Runtime != nil || r.isAbort(&f) })
	if at < 0 || at+1 == len(frames) || frames[at].Runtime != nil {
		return nil
	}
	fault := r.mem.Probe(func() {
		exit, caller := r.innermostFrames(walker.Start(frames[at].Regs, frames[at].Interrupted))
		if exit != nil && (r.abortsAtThrow(frames[at+1].LookupPC()) || caller != nil && caller.givesUp()) {
			found = r.exception(exit.root)
		}
	})
	if found != nil && fault != nil && found.Note == "" {
		found.Note = fmt.Sprintf("may be incomplete: %v", fault)
	}
	return found
}

// isAbort reports whether a frame is that of V8's function to abort, or of the C library's.
func (r *runtime) isAbort(f *unwind.Frame) bool {
	module, name := r.space.Module(f.LookupPC()), "abort"
	if module == r.module {
		name = osAbort
	}
	abort, known := r.aborts[module]
	if !known && module != nil {
		abort, _ = module.Lookup(name)
		r.aborts[module] = abort
	}
	return abort.Contains(f.LookupPC())
}

// innermostFrames returns V8's first two frames.
func (r *runtime) innermostFrames(walk *unwind.Walk) (exit, caller *frame) {
	for range maxNativeFrames {
		if !walk.Next() {
			break
		}
		if caller, _ = walk.Frame().Activation.(*frame); exit != nil {
			return exit, caller
		}
		exit = caller
	}
	return exit, nil
}

// abortsAtThrow reports whether pc is in the function that does. A stripped build may not name it.
func (r *runtime) abortsAtThrow(pc addr) bool {
	const maxFunction = 64 << 10
	if symbol, named := r.module.Symbol(pc); named {
		return strings.Contains(symbol.Name, throwAborter)
	}
	entry, err := r.module.FrameEntry(pc)
	if err != nil || entry.End-entry.Start > maxFunction {
		return false
	}
	start := addr(entry.Start) + r.module.Bias
	text := r.mem.Reader().Bytes(start, int(entry.End-entry.Start))
	constants, constantsAt := r.module.Section(".rodata")
	return slices.ContainsFunc(r.builtins.Instructions.Addresses(text, start), func(at addr) bool {
		return at-constantsAt < addr(len(constants)) && bytes.HasPrefix(constants[at-constantsAt:], []byte(throwFormat))
	})
}

// givesUp reports whether the frame is one of node's own scripts, at its call of nodeAborter.
func (f *frame) givesUp() bool {
	call := f.Calls(nil)[0]
	if !strings.HasPrefix(call.File, "node:") || call.Source == nil || call.Column == 0 {
		return false
	}
	source, _ := call.Source.Text()
	lines := strings.Split(source.Text, "\n")
	at := call.Line - 1 - source.LineOffset
	return 0 <= at && at < len(lines) && strings.HasPrefix(lines[at][min(call.Column-1, len(lines[at])):], nodeAborter)
}

// exception describes what the newest message in an isolate is about.
func (r *runtime) exception(root addr) *unwind.Exception {
	unknown := func(why error) *unwind.Exception {
		return &unwind.Exception{Runtime: heap.RuntimeName, Note: "what was thrown is unknown: " + why.Error()}
	}
	if root == 0 {
		return unknown(errNoIsolate)
	}
	handles := r.handles(root - rootBias)
	if handles == nil {
		return unknown(errNoHandles)
	}
	read := r.heap.Reader()
	for object := range handles {
		// What cannot be read may be the message, and an older one is about another exception.
		var isMessage bool
		if read.Fail(r.mem.Probe(func() { isMessage = r.heap.Is(object, r.layout.Thrown.Message) })); isMessage {
			object = read.ThrownBy(object)
		}
		if read.Err() != nil {
			return unknown(read.Err())
		} else if isMessage {
			return r.describe(object)
		}
	}
	return unknown(errNoHandles)
}

func (r *runtime) describe(object addr) *unwind.Exception {
	found, thrown := &unwind.Exception{Runtime: heap.RuntimeName}, r.heap.Thrown(object)
	if found.Class = thrown.Class; found.Class == "" {
		if found.Value = r.heap.Value(object); r.space.Values {
			found.Value = value.Printer{Mem: r.mem, Elements: 20, Chars: maxMessage, Depth: 1}.Print(r.heap.Ref(object))
		}
		if thrown.Err != nil {
			found.Note = "it may be an error: " + thrown.Err.Error()
		}
		return found
	}
	message, isKnown := r.message(thrown.Message, found)
	for _, site := range thrown.Sites {
		found.Calls = append(found.Calls, r.recordedCall(site))
	}
	if thrown.Text != "" {
		found.Calls, thrown.Err = trace.Parse(thrown.Text, trace.Message{Text: message, IsKnown: isKnown, MayShow: r.space.Values})
	}
	if thrown.Err != nil {
		found.Note = "its stack is not known in full: " + thrown.Err.Error()
	} else if found.Calls == nil {
		found.Note = "it has recorded no calls"
	}
	return found
}

// message gives an exception the message that may be shown, and returns the whole one.
func (r *runtime) message(v value.Value, of *unwind.Exception) (whole string, isKnown bool) {
	object, ok := v.(value.Object)
	if !ok || object.Open().Text == nil {
		if v != nil {
			of.Message = value.Short(r.mem, v)
		}
		return "", v == nil
	}
	whole, more, err := object.Open().Text(heap.MaxStackText)
	switch {
	case whole == "" && err == nil:
	case !r.space.Values || err != nil:
		of.Message = value.Short(r.mem, v)
	case len(whole) > maxMessage:
		of.Message = strings.ToValidUTF8(whole[:maxMessage], "") + "..."
	default:
		of.Message = whole
	}
	return whole, !more && err == nil
}

func (r *runtime) recordedCall(site heap.CallSite) (call unwind.Call) {
	switch f := site.Function; {
	case f == nil:
		call = doubted(code.Wasm, unwind.Name|unwind.Line, nil)[0]
	case f.IsBuiltin() && site.IsAsync:
		call = f.Call(code.BuiltinKind)
		call.Function, call.Scope = "Promise."+call.Function, unwind.Snapshot{{Name: "index", Value: js.Index(site.Offset)}}
	case f.IsBuiltin():
		call = f.Call(code.BuiltinKind)
	case site.IsPosition:
		call = f.CallAt("", heap.Place{Offset: site.Offset})
	default:
		call = f.CallAt("", r.code.BytecodePlace(f.Shared, site.Offset))
	}
	call.Async = site.IsAsync
	return call
}
