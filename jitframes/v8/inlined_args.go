package v8

import (
	"math"
	"strconv"

	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/internal/value/js"
)

// inlinedArgs says where a call that has no frame keeps its closure, and its receiver and arguments.
type inlinedArgs struct {
	closure operation
	values  []operation
}

// inlinedArgs picks those of the last of frames. A frame's values start with its
// function, its receiver and its parameters.
func (h heap) inlinedArgs(shared addr, frames []translatedFrame) inlinedArgs {
	last := len(frames) - 1
	values, count := frames[last].values, int(h.U16(fieldAt(shared, h.layout.names.shared.formalCount)))
	if last > 0 && frames[last-1].role == opArgumentsFrame {
		values = frames[last-1].values
		count = len(values) - 1
	}
	if count < 1 || count >= len(values) {
		return inlinedArgs{}
	}
	return inlinedArgs{values[0], values[1:][:count]}
}

// addInlinedArgs completes a call that was inlined into the frame at fp.
func (r *runtime) addInlinedArgs(call *unwind.Call, c *code, fp addr, args inlinedArgs) {
	if len(args.values) == 0 {
		return
	}
	closure, ok := r.taggedValue(c, fp, &args.closure)
	if !ok || !r.nameAfter(call, closure) {
		return
	}
	call.Scope = unwind.ScopeFunc(func() []value.Variable { return r.translatedArgs(c, fp, closure, args) })
}

func (r *runtime) translatedArgs(c *code, fp, closure addr, args inlinedArgs) []value.Variable {
	this := r.translatedValue(c, fp, &args.values[0])
	if tagged, ok := r.taggedValue(c, fp, &args.values[0]); ok {
		this = r.receiver(tagged)
	}
	return r.args(closure, this, len(args.values)-1, func(i int) string {
		if i+1 >= len(args.values) {
			return js.Undefined // it was not passed
		}
		return r.translatedValue(c, fp, &args.values[i+1])
	})
}

// slot is a value's place in the frame at fp. Slot 0 is the return address, and the others lie below it.
func (o *operation) slot(fp addr) addr { return fp.Add(returnSlot - int64(o.signed(0))*wordSize) }

func (r *runtime) taggedValue(c *code, fp addr, op *operation) (tagged addr, ok bool) {
	h := r.heap()
	switch op.role {
	case opLiteral:
		tagged = h.literal(c, op.signed(0))
	case opTaggedSlot:
		tagged = h.Word(op.slot(fp))
	default:
		return 0, false
	}
	return tagged, h.Err() == nil
}

// translatedValue shows a value of the frame at fp, which is in a call and so has none in registers.
func (r *runtime) translatedValue(c *code, fp addr, op *operation) (shown string) {
	if tagged, ok := r.taggedValue(c, fp, op); ok {
		return r.value(tagged)
	}
	h, slot := r.heap(), op.slot(fp)
	switch op.role {
	case opInt32Slot:
		shown = js.Number(float64(h.I32(slot)))
	case opUint32Slot:
		shown = js.Number(float64(h.U32(slot)))
	case opBoolSlot:
		shown = strconv.FormatBool(h.U32(slot) != 0)
	case opDoubleSlot:
		shown = js.Number(math.Float64frombits(h.U64(slot)))
	case opOptimizedOut, opCapturedObject:
		return value.OptimizedOut
	}
	if shown == "" || h.Err() != nil {
		return value.Unavailable
	}
	return shown
}
