package hotspot

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// The foreign-function API calls C through a downcall stub, which is an
// ordinary one. C calls Java through an upcall stub. That hangs on rbp, and
// saves C's registers at an offset from sp that only its code tells.
const (
	downcallName = "nep_invoker_blob"
	upcallName   = "upcall_stub"

	upcallReturn = 0xc3
	// maxStoreOffset is beyond the arguments of any function that Java can stand for.
	maxStoreOffset = 1 << 13
)

// A stackStore is "mov [rsp+offset], register", with the prefix and the register's bits that encode it.
type stackStore struct {
	register     target.Reg
	prefix, bits byte
}

// upcallSaves lists the saved registers in the order of their slots.
var upcallSaves = []stackStore{
	{target.RBX, 0x48, 3 << 3}, {target.R12, 0x4c, 4 << 3}, {target.R13, 0x4c, 5 << 3},
	{target.R14, 0x4c, 6 << 3}, {target.R15, 0x4c, 7 << 3},
}

func (r *runtime) unwindUpcall(step *unwind.Step, f *frame) error {
	in := r.reader()
	code := in.code(f.blob)
	if in.Err() != nil {
		return in.Err()
	}
	done := int(f.pc - f.blob.code.start)
	if f.interrupted && code[done] == upcallReturn {
		step.Keep(step.Arch.Preserved)
		return returnAtSP(step, f)
	}
	switch slot, end, found := findStores(code, upcallSaves...); {
	case found && done < end:
		step.Keep(step.Arch.Preserved)
	case found:
		for i, save := range upcallSaves {
			step.Restore(save.register, f.sp.Add(int64(slot+i*wordSize)))
		}
	}
	return leaveEntered(step, f)
}

func returnAtSP(step *unwind.Step, f *frame) error {
	step.Keep(target.SetOf(target.RBP))
	step.Frame.CFA = f.sp + wordSize
	return step.Return(f.sp)
}

// leaveEntered steps over code that starts with "push rbp; mov rbp, rsp", and has not undone that.
func leaveEntered(step *unwind.Step, f *frame) error {
	const pushSize = 1
	switch f.pc - f.blob.code.start {
	case 0:
		return returnAtSP(step, f)
	case pushSize:
		return leave(step, f.sp)
	}
	if err := checkFP(f); err != nil {
		return err
	}
	return leave(step, f.fp)
}

// code reads all the code of a blob.
func (in reader) code(b *blob) []byte { return in.Bytes(b.code.start, int(b.code.end-b.code.start)) }

// findStores looks for a run of stores to adjacent words. It returns the offset
// from sp of the first word, and the offset in code at which the run ends.
func findStores(code []byte, stores ...stackStore) (slot, end int, found bool) {
	var run []byte
	for slot = 0; slot < maxStoreOffset; slot += wordSize {
		run = run[:0]
		for i, store := range stores {
			run = store.append(run, slot+i*wordSize)
		}
		if start := bytes.Index(code, run); start >= 0 {
			return slot, start + len(run), true
		}
	}
	return 0, 0, false
}

// append encodes the store in its shortest form, as the JVM does.
func (s stackStore) append(code []byte, offset int) []byte {
	const opcode, fromSP, noOffset, byteOffset, longOffset = 0x89, 0x24, 0x04, 0x44, 0x84
	switch {
	case offset == 0:
		return append(code, s.prefix, opcode, s.bits|noOffset, fromSP)
	case offset <= math.MaxInt8:
		return append(code, s.prefix, opcode, s.bits|byteOffset, fromSP, byte(offset))
	}
	return binary.LittleEndian.AppendUint32(append(code, s.prefix, opcode, s.bits|longOffset, fromSP), uint32(offset))
}
