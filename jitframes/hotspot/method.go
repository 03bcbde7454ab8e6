package hotspot

import (
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// These two are the class file format's.
	utf8Tag    = 1
	nativeFlag = 0x100
	// hasLineTable is a flag of a ConstMethod.
	hasLineTable = 1
	// maxLineTableSize has room for a long step at each of a method's 65,535 bytes.
	maxLineTableSize = 1 << 19
	// unknownBCI stands for a bytecode index that could not be found.
	unknownBCI = -1
)

// A method is what a Method tells about its source.
type method struct {
	// name is empty if err is set.
	name, file string
	native     bool
	// redefined means that an agent has replaced the class, and this is the old code.
	redefined bool
	bytecode  span
	lines     []byte
	// err says why the method is unknown, and sourceErr why only its file or lines are.
	err, sourceErr error
}

func (r *runtime) methodAt(at addr) *method {
	return r.methods.Get(r.mem, at, func() *method { return r.readMethod(at) })
}

func (r *runtime) readMethod(at addr) *method {
	in := r.reader()
	constant := in.pointer(at, "Method::_constMethod")
	pool := in.pointer(constant, "ConstMethod::_constants")
	class := in.pointer(pool, "ConstantPool::_pool_holder")
	name := in.className(class) + "." + in.poolText(pool, in.int(constant, "ConstMethod::_name_index"))
	if in.Err() != nil {
		return &method{err: in.Err()}
	}
	m := &method{name: name}
	// Each part has a reader of its own, so that it is lost alone.
	for _, read := range []func(reader){
		func(in reader) {
			m.native = in.int(in.at(at, "Method::_access_flags"), "AccessFlags::_flags")&nativeFlag != 0
		},
		func(in reader) {
			current := in.pointer(class, "InstanceKlass::_constants")
			if m.native {
				pool = current // the intrinsics of method handles have pools with only their names
			}
			m.redefined = pool != current && in.Err() == nil
			m.file = in.sourceFile(class, pool)
		},
		func(in reader) { m.bytecode, m.lines = in.bytecodeAndLines(constant) },
	} {
		in := r.reader()
		if read(in); in.Err() != nil {
			m.sourceErr = in.Err()
		}
	}
	return m
}

func (in reader) sourceFile(class, pool addr) string {
	owner, field := pool, "ConstantPool::_source_file_name_index"
	if older := "InstanceKlass::_source_file_name_index"; in.has(older) {
		owner, field = class, older
	}
	if index := in.int(owner, field); index != 0 {
		return in.poolText(pool, index)
	}
	return ""
}

// bytecodeAndLines finds the two parts that follow a ConstMethod. The table's
// length is not kept, so lines goes on past its end.
func (in reader) bytecodeAndLines(constant addr) (bytecode span, lines []byte) {
	start := constant + in.sizeOf("ConstMethod")
	bytecode = span{start, start.Add(in.int(constant, "ConstMethod::_code_size"))}
	if in.int(constant, in.firstOf("ConstMethod::_flags", "ConstMethod::_flags._flags"))&hasLineTable == 0 {
		return bytecode, nil
	}
	end := constant.Add(in.int(constant, "ConstMethod::_constMethod_size") * wordSize)
	return bytecode, in.Bytes(bytecode.end, int(min(end-bytecode.end, maxLineTableSize)))
}

// call describes a method that is running the bytecode at bci.
func (r *runtime) call(m *method, kind string, bci int) unwind.Call {
	call := unwind.Call{Runtime: runtimeName, Kind: kind, Function: m.name, File: m.file}
	if m.native {
		call.Kind = "native"
	} else if m.bytecode.contains(m.bytecode.start.Add(int64(bci))) {
		call.Line = lineAt(r.compressed(m.lines), bci)
	}
	if call.Line == 0 && m.lines != nil && m.sourceErr == nil {
		call.Doubt(unwind.Line, nil)
	}
	m.addDoubts(&call)
	return call
}

// addDoubts adds those that every call of the method has.
func (m *method) addDoubts(call *unwind.Call) {
	switch {
	case m.err != nil:
		call.Doubt(unwind.Function, unwind.Caveatf("method unknown: %w", m.err))
	case m.sourceErr != nil:
		call.Doubt(unwind.File|unwind.Line, unwind.Caveatf("source partly unknown: %w", m.sourceErr))
	case m.redefined:
		call.Doubt(unwind.Line, unwind.Caveatf("class since redefined"))
	}
}

func (r *runtime) interpretedCalls(f *frame) []unwind.Call {
	const kind = "interpreted"
	if f.method == 0 {
		return []unwind.Call{{Runtime: runtimeName, Kind: kind, Doubts: []unwind.Doubt{{Part: unwind.Function, Cause: unwind.Caveatf("method unknown")}}}}
	}
	m, bci := r.methodAt(f.method), unknownBCI
	if m.bytecode.contains(f.bcp) {
		bci = int(f.bcp - m.bytecode.start)
	}
	return []unwind.Call{r.call(m, kind, bci)}
}
