package hotspot

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// A fakeJVM is a process with a code cache, methods and a stack, and tables to match.
type fakeJVM struct {
	bytes  []byte
	tables *vm.Tables
	// free is the next unused address for data, and segments the number in use in the code cache.
	free     addr
	segments int
	// unreadable is mapped, but cannot be read.
	unreadable span
}

const (
	// The parts of the address space. fakeNative is code outside the code cache.
	fakeData, fakeMap, fakeStack, fakeNative, fakeCode, fakeEnd addr = 0x10000, 0x14000, 0x15000, 0x16000, 0x17000, 0x37000
	fakeLog2Segment                                                  = 6
)

// fakeClasses lists the base class and the fields of each class. Every field is a word.
var fakeClasses = map[string]string{
	"HeapBlock":           ": _header",
	"HeapBlock::Header":   ": _used",
	"GrowableArrayBase":   ": _len",
	"GrowableArray<int>":  "GrowableArrayBase: _data",
	"CodeHeap":            ": _memory - _segmap - _log2_segment_size",
	"VirtualSpace":        ": _low _high",
	"CodeBlob":            ": _name _code_offset _data_offset _frame_size _frame_complete_offset _oop_maps",
	"ImmutableOopMapSet":  ": _count",
	"ImmutableOopMapPair": ": _pc_offset",
	"PcDesc":              ": _pc_offset _scope_decode_offset",
	"StubQueue":           ": _stub_buffer _buffer_limit",
	"InterpreterCodelet":  ": _size _description",
	"Method":              ": _constMethod _access_flags",
	"AccessFlags":         ": _flags",
	"ConstMethod":         ": _constants _name_index _flags _code_size _constMethod_size",
	"ConstantPool":        ": _pool_holder _tags _length _source_file_name_index",
	"Klass":               ": _name",
	"InstanceKlass":       "Klass: _constants",
	"Symbol":              ": _length _body",
	"Array<u1>":           ": _data",
	"nmethod": "CodeBlob: _method _comp_level _entry_bci _stub_offset _deopt_handler_offset _orig_pc_offset " +
		"_scopes_pcs_offset _dependencies_offset _scopes_data_begin _metadata_offset",
}

func newFakeJVM() *fakeJVM {
	j := &fakeJVM{bytes: make([]byte, fakeEnd-fakeData), free: fakeData, tables: vm.NewTables(map[string]vm.Entry{
		"long":                               {Field: vm.JVMTables.Gives(wordSize), Size: wordSize, Signed: true},
		"CompLevel_full_optimization":        {Field: vm.JVMTables.Gives(4)},
		"InvocationEntryBci":                 {Field: vm.JVMTables.Gives(-1)},
		"ConstMethod::_has_linenumber_table": {Field: vm.JVMTables.Gives(1)},
	})}
	for class, definition := range fakeClasses {
		base, fields, _ := strings.Cut(definition, ":")
		_, inherited, _ := strings.Cut(fakeClasses[base], ":")
		size := len(strings.Fields(inherited)) * wordSize
		for field := range strings.FieldsSeq(fields) {
			j.tables.Entries[class+"::"+field] = vm.Entry{Field: vm.JVMTables.Gives(size), TypeName: "long"}
			size += wordSize
		}
		j.tables.Entries[class] = vm.Entry{Field: vm.JVMTables.Gives(size), TypeName: base, Size: size}
	}
	j.static("CodeCache::_low_bound", fakeCode)
	j.static("CodeCache::_high_bound", fakeEnd)
	j.static("CodeCache::_heaps", j.words(1, j.words(j.words(fakeCode, fakeEnd, fakeMap, 0, fakeLog2Segment))))
	j.static("Abstract_VM_Version::_vm_major_version", 17)
	j.static("Abstract_VM_Version::_s_vm_release", j.text("17.0.1+2"))
	j.static("StubRoutines::_call_stub_return_address", 0)
	j.write(fakeMap, strings.Repeat("\xff", int(fakeStack-fakeMap)))
	return j
}

func (j *fakeJVM) write(at addr, data string) { copy(j.bytes[at-fakeData:], data) }

func (j *fakeJVM) put(at addr, words ...addr) {
	for i, word := range words {
		binary.LittleEndian.PutUint64(j.bytes[int(at-fakeData)+i*wordSize:], uint64(word))
	}
}

// set writes a field of the object at base.
func (j *fakeJVM) set(base addr, field string, value addr) {
	offset, _ := j.tables.Entries[field].Lookup()
	j.put(base+addr(offset), value)
}

// text adds data, and a zero byte after it.
func (j *fakeJVM) text(data string) addr {
	at := j.free
	j.write(at, data)
	j.free += addr(len(data)/wordSize+1) * wordSize
	return at
}

// words adds an object or an array.
func (j *fakeJVM) words(words ...addr) addr {
	at := j.free
	j.put(at, words...)
	j.free += addr(len(words)) * wordSize
	return at
}

func (j *fakeJVM) static(name string, value addr) {
	j.tables.Entries[name] = vm.Entry{Field: vm.JVMTables.Gives(int(j.words(value))), Static: true, TypeName: "long"}
}

func (j *fakeJVM) symbol(text string) addr {
	at := j.words(addr(len(text)))
	j.text(text)
	return at
}

// addMethod adds a method of the class app.Main. Its bytecode is eight calls, on the lines from firstLine on.
func (j *fakeJVM) addMethod(name string, firstLine byte, flags addr) (method, bytecode addr) {
	class := j.words(j.symbol("app/Main"), 0)
	pool := j.words(class, j.text("\x00\x01\x01"), 3, 2, 0, j.symbol(name), j.symbol("Main.java"))
	j.set(class, "InstanceKlass::_constants", pool)
	lines, hasLines := string([]byte{longLineStep, 0, 2 * firstLine})+strings.Repeat("\x09", 7), addr(1)
	if flags&nativeFlag != 0 {
		hasLines = 0
	}
	constant := j.words(pool, 1, hasLines, 8, 8)
	bytecode = j.text(strings.Repeat("\xb8", 8) + lines)
	return j.words(constant, flags), bytecode
}

// addBlob fills the next segments with a blob whose frame has so many words.
func (j *fakeJVM) addBlob(name string, segments int, frameWords addr) (header addr, code span) {
	const headerSize = 16 * wordSize
	block, size := fakeCode+addr(j.segments)<<fakeLog2Segment, addr(segments)<<fakeLog2Segment
	j.put(block, 1, j.text(name), headerSize, size-wordSize, frameWords)
	hops := j.bytes[int(fakeMap-fakeData)+j.segments:][:segments]
	hops[0] = 0
	for i := 1; i < segments; i++ {
		hops[i] = byte((i-1)%(freeSegment-1) + 1)
	}
	j.segments += segments
	return block + wordSize, span{Start: block + wordSize + headerSize, End: block + size}
}

// assemble writes instructions in hexadecimal. It returns the address of each, and of their end.
func (j *fakeJVM) assemble(at addr, instructions ...string) []addr {
	starts := []addr{at}
	for _, instruction := range instructions {
		code, err := hex.DecodeString(instruction)
		if err != nil {
			panic(err)
		}
		j.write(at, string(code))
		at += addr(len(code))
		starts = append(starts, at)
	}
	return starts
}

func (j *fakeJVM) Arch() *target.Arch                     { return target.AMD64 }
func (j *fakeJVM) Files(string, *target.Mapping) []string { return nil }

func (j *fakeJVM) Mappings() ([]target.Mapping, error) {
	return []target.Mapping{{Start: fakeData, End: fakeNative}, {Start: fakeNative, End: fakeEnd, Executable: true}}, nil
}

func (j *fakeJVM) ReadAt(p []byte, at addr) error {
	if end := at + addr(len(p)); at < fakeData || end > fakeEnd || at < j.unreadable.End && end > j.unreadable.Start {
		return errors.New("not there")
	}
	copy(p, j.bytes[at-fakeData:])
	return nil
}

// attach returns a runtime that has not yet read the tables.
func (j *fakeJVM) attach() *runtime {
	return detect(object.NewSpace(j), &object.Module{}).(*runtime)
}

func (j *fakeJVM) runtime() *runtime {
	r := j.attach()
	if err := r.adopt(j.tables); err != nil {
		panic(err)
	}
	return r
}
