package clr

import (
	"cmp"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

// A Method is what some code was compiled from.
type Method struct {
	// Handler is "catch", "filter" or "finally" if the code is that funclet of the method.
	// It is only "funclet" if HandlerErr says why its kind is unknown.
	Handler    string
	HandlerErr error
	// Module has the method in a Row of its metadata. It is nil for one that was made at run time, which has a Name.
	Module *Module
	Row    uint32
	Name   string

	// body is where its code starts.
	body addr
}

// MethodOf identifies a function.
func (p *Process) MethodOf(code *Code) (m Method, err error) {
	r, desc := p.mem.Reader(), addr(0)
	if code.Precompiled {
		im := p.compiledImage(code.section)
		tables := im.mem.Reader()
		m.body, m.Handler = im.bodyOf(tables, code.Start)
		r.Fail(tables.Err())
		desc = p.methodAt(r, im, m.body)
	} else {
		m.body, desc = code.body, r.Word(p.header.method.At(r, code.header))
		if code.Start != code.body {
			m.Handler, m.HandlerErr = p.jittedHandler(code)
		}
	}
	p.readMethod(r, &m, desc)
	return m, r.Err()
}

// readMethod reads a MethodDesc. They come in chunks, which have what they share: the type, and the row's high bits.
func (p *Process) readMethod(r *target.Reader, m *Method, desc addr) {
	const kindBits, madeAtRunTime, lowBits = 7, 7, 12
	if r.U16(p.method.flags.At(r, desc))&kindBits == madeAtRunTime {
		m.Name = r.CString(r.Word(p.method.name.At(r, desc)), limits.Name)
		return
	}
	chunk := desc - addr(r.U8(p.method.index.At(r, desc)))*wordSize - addr(p.chunk.size.Get(r))
	high, low := uint32(r.U16(p.chunk.tokenRange.At(r, chunk))), uint32(r.U16(p.method.token.At(r, desc)))
	m.Row = high%(1<<lowBits)<<lowBits | low%(1<<lowBits)
	if module := r.Word(p.typeOwner.At(r, r.Word(p.chunk.methodTable.At(r, chunk)))); r.Err() == nil {
		m.Module = p.Module(module)
	}
}

func (p *Process) jittedHandler(code *Code) (handler string, err error) {
	r := p.mem.Reader()
	// The list has its length before it, and begins with a word of its own.
	list := r.Word(p.header.handlers.At(r, code.header))
	handler = jittedClauses.handlerAt(r, list+wordSize, r.Word(list-wordSize), code.Start-code.body)
	return cmp.Or(handler, "funclet"), r.Err()
}

// clauses is the form of a list of a method's try blocks. Each begins with flags, two offsets of the block, and that of its handler.
type clauses struct{ size, filterAt addr }

var jittedClauses, precompiledClauses = clauses{32, 24}, clauses{24, 20}

// handlerAt returns the kind of the funclet that starts at an offset in its method, if one does.
func (form clauses) handlerAt(r *target.Reader, first, count, offset addr) string {
	const handlerAt, isFilter, isFinallyOrFault, maxClauses = 12, 1, 2 | 4, 1 << 16
	for i := range min(count, maxClauses) {
		clause := first + i*form.size
		flags, isHandler := r.U32(clause), addr(r.U32(clause+handlerAt)) == offset
		switch {
		case r.Err() != nil:
			return ""
		case isHandler && flags&isFinallyOrFault != 0:
			return "finally"
		case isHandler:
			return "catch"
		case flags&isFilter != 0 && addr(r.U32(clause+form.filterAt)) == offset:
			return "filter"
		}
	}
	return ""
}
