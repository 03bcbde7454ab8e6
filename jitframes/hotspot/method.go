package hotspot

import (
	"slices"

	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// nativeFlag is the class file format's.
	nativeFlag = 0x100
	// maxLineTableSize has room for a long step at each of a method's 65,535 bytes.
	maxLineTableSize = 1 << 19
	// unknownBCI stands for a bytecode index that could not be found.
	unknownBCI = -1
	// lastKnownBytecodes is the newest JDK that is known to number its own bytecodes as callOpcodes does.
	lastKnownBytecodes = 25
)

// callOpcodes are the five invokes, the breakpoint that may hide one, and the two into which the JVM rewrites them.
var callOpcodes = []byte{0xb6, 0xb7, 0xb8, 0xb9, 0xba, 0xca, 0xe3, 0xe9}

// A method is what a Method tells about its source.
type method struct {
	// name is empty if the method is unknown.
	name, file string
	native     bool
	bytecode   span
	// lines is nil if the class was compiled without them.
	lines lineTable
	// doubt is one that every call of the method has, unless its Part is zero.
	doubt unwind.Doubt
}

// noMethod stands in for that of a frame whose slots were not read.
var noMethod = &method{doubt: unwind.Doubt{Part: unwind.Function, Cause: unwind.Caveatf("method unknown")}}

func unknownMethod(why error) *method {
	return &method{doubt: unwind.Doubt{Part: unwind.Function, Cause: unwind.Caveatf("method unknown: %w", why)}}
}

func (r *runtime) methodAt(at addr) *method {
	return r.methods.Get(r.mem, at, func() *method { return r.readMethod(at) })
}

func (r *runtime) readMethod(at addr) *method {
	in := r.reader()
	constant := in.Pointer(at, "Method::_constMethod")
	pool := in.Pointer(constant, "ConstMethod::_constants")
	class := in.Pointer(pool, "ConstantPool::_pool_holder")
	m := &method{name: in.ClassName(class) + "." + in.PoolText(pool, in.Int(constant, "ConstMethod::_name_index"))}
	if in.Err() != nil {
		return unknownMethod(in.Err())
	}
	// A failure costs only the part that was being read.
	endPart := func(part unwind.Part) {
		if in.Err() != nil {
			m.doubt = unwind.Doubt{Part: m.doubt.Part | part, Cause: unwind.Caveatf("source partly unknown: %w", in.Err())}
		}
		in.Reset()
	}
	m.native = in.Int(in.At(at, "Method::_access_flags"), "AccessFlags::_flags")&nativeFlag != 0
	endPart(unwind.Kind | unwind.File)

	if current := in.Pointer(class, "InstanceKlass::_constants"); m.native {
		pool = current // the intrinsics of method handles have pools with only their names
	} else if pool != current && in.Err() == nil && m.doubt.Part == 0 {
		// An agent has replaced the class, and this is the old code.
		m.doubt = unwind.Doubt{Part: unwind.Line, Cause: unwind.Caveatf("class since redefined")}
	}
	m.file = in.sourceFile(class, pool)
	endPart(unwind.File)

	// The bytecode and the line table follow the ConstMethod. The table's length is not kept.
	start := constant + in.SizeOf("ConstMethod")
	m.bytecode = span{Start: start, End: start.Add(in.Int(constant, "ConstMethod::_code_size"))}
	hasLines := in.Constant(in.methodFlag("linenumber_table"))
	if in.Int(constant, in.FirstOf("ConstMethod::_flags", "ConstMethod::_flags._flags"))&hasLines != 0 {
		end := constant.Add(in.Int(constant, "ConstMethod::_constMethod_size") * wordSize)
		m.lines = readLines(in.Compressed(in.Bytes(m.bytecode.End, int(min(end-m.bytecode.End, maxLineTableSize)))))
	}
	if in.Err() != nil {
		m.lines = nil
	}
	endPart(unwind.Line)
	return m
}

// methodNamed finds a method that a class declares.
func (r *runtime) methodNamed(in reader, class addr, name string) addr {
	methods := in.Pointer(class, "InstanceKlass::_methods")
	for i := range addr(uint16(in.Int(methods, "Array<int>::_length"))) {
		if at := in.Word(in.At(methods, "Array<Method*>::_data") + i*wordSize); r.methodAt(at).name == name {
			return at
		}
	}
	in.Failf("there is no method %s", name)
	return 0
}

func (in reader) sourceFile(class, pool addr) string {
	owner, field := pool, "ConstantPool::_source_file_name_index"
	if older := "InstanceKlass::_source_file_name_index"; in.Has(older) {
		owner, field = class, older
	}
	if index := in.Int(owner, field); index != 0 {
		return in.PoolText(pool, index)
	}
	return ""
}

// mayCall reports whether a method may have had a call inlined into it. An operand that looks
// like a call counts too, and so does unreadable bytecode, which errs on the safe side.
func (r *runtime) mayCall(m *method) bool {
	var code []byte
	r.mem.Probe(func() { code, _ = r.mem.Bytes(m.bytecode.Start, int(m.bytecode.End-m.bytecode.Start)) })
	return r.tables.Major > lastKnownBytecodes || len(code) == 0 || slices.ContainsFunc(code, func(b byte) bool { return slices.Contains(callOpcodes, b) })
}

// call describes the method as it runs the bytecode at bci.
func (m *method) call(kind string, bci int) unwind.Call {
	call := unwind.Call{Runtime: runtimeName, Kind: kind, Function: m.name, File: m.file}
	if m.native {
		call.Kind = "native"
	} else if m.bytecode.Contains(m.bytecode.Start.Add(int64(bci))) {
		call.Line = m.lines.at(bci)
	}
	if call.Line == 0 && m.lines != nil {
		call.Doubt(unwind.Line, nil)
	}
	call.DoubtIf(m.doubt.Part, m.doubt.Cause)
	return call
}

func (r *runtime) interpretedCall(f *frame) siteCalls {
	m, bci := noMethod, unknownBCI
	if f.method != 0 {
		m = r.methodAt(f.method)
	}
	if m.bytecode.Contains(f.bcp) {
		bci = int(f.bcp - m.bytecode.Start)
	}
	return siteCalls{[]unwind.Call{m.call("interpreted", bci)}, []scope{{method: f.method, bci: bci}}}
}
