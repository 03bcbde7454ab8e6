package golang

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/golang/internal/pclntab"
)

// A text is a module's Go code, and its table.
type text struct {
	*pclntab.Table
	start addr
	// wrapperID is the ID of the functions that Go's tracebacks leave out, or zero.
	wrapperID byte
	isPlugin  bool
}

// Offsets in the module data. They are checked against the table.
const firstPCAt, endPCAt, textAt = 160, 168, 176

// findText fills in r.text. It cannot succeed until the module is relocated.
func (r *runtime) findText() error {
	if r.text != nil {
		return nil
	}
	return r.foundText.Get(r.mem, func() (err error) {
		if r.space.Arch != target.AMD64 {
			return fmt.Errorf("go is not supported on %s", r.space.Arch.Name)
		}
		r.text, err = r.searchModuleData()
		return err
	})
}

func (r *runtime) searchModuleData() (*text, error) {
	const chunk, longestHeader = 16 << 10, 256
	problem := errors.New("its module data was not found")
	if !r.version.Known() {
		problem = errUnknownVersion
	}
	_, end := r.module.Data()
	for from := r.buildInfo; from < end; from += chunk {
		data, err := r.mem.Bytes(from, int(min(end-from, chunk+target.WordSize)))
		if err != nil {
			return nil, err
		}
		for at := 0; at+2*target.WordSize <= len(data); at += target.WordSize {
			table, names := addr(binary.LittleEndian.Uint64(data[at:])), addr(binary.LittleEndian.Uint64(data[at+target.WordSize:]))
			if names-table < pclntab.HeaderSize || names-table > longestHeader || !r.module.Contains(table) {
				continue
			}
			header := r.module.Bytes(table, pclntab.HeaderSize)
			if header == nil && r.module.FileErr() != nil {
				return nil, r.module.FileErr()
			}
			if pclntab.IsHeader(header, uint64(names-table)) {
				return r.readText(from+addr(at), table)
			}
		}
	}
	return nil, problem
}

func (r *runtime) readText(moduleData, tableAt addr) (*text, error) {
	table, err := pclntab.Open(r.module.Bytes(tableAt, int(r.module.End-tableAt)))
	if err != nil {
		return nil, err
	}
	in := r.mem.Reader()
	t := &text{Table: table, start: in.Word(moduleData + textAt)}
	first, end := table.Bounds()
	if in.Word(moduleData+firstPCAt) != t.start+addr(first) || in.Word(moduleData+endPCAt) != t.start+addr(end) || !r.module.HasCode(t.start) {
		in.Failf("its module data does not agree with its table of functions")
	}
	if offset, known := funcDataField(r.version).Lookup(); known {
		if data := in.Word(moduleData + addr(offset)); r.module.Contains(data) {
			table.FuncData = r.module.Bytes(data, int(r.module.End-data))
		}
	}
	if in.Err() != nil {
		return nil, in.Err()
	}
	if wrapper, ok := table.Lookup("runtime.deferreturn"); ok {
		t.wrapperID = wrapper.ID
	}
	_, hasStart := table.Lookup("runtime.rt0_go")
	t.isPlugin = !hasStart
	return t, nil
}

// addressesIn lists the module's data that one of the runtime's functions refers to.
func (r *runtime) addressesIn(function string) (found []addr) {
	f, ok := r.text.Lookup(function)
	if !ok {
		return nil
	}
	start := r.text.start + addr(f.Entry)
	for _, at := range machine.For(r.space.Arch, r.mem).Addresses(r.module.Bytes(start, int(f.End-f.Entry)), start) {
		if at%target.WordSize == 0 && r.module.Contains(at) && r.text.offsetOf(at) == outside {
			found = append(found, at)
		}
	}
	return found
}

const outside = 1<<32 - 1

// offsetOf returns a pc as the table has it, or outside.
func (t *text) offsetOf(pc addr) uint32 {
	if _, end := t.Bounds(); pc-t.start < addr(end) {
		return uint32(pc - t.start)
	}
	return outside
}
