package v8

import "cmp"

const evalFlag = 1 // of a Script's flags

// A script is one source text.
type script struct {
	object  addr
	file    string
	fileErr error
	isEval  bool
	// flagsErr says why isEval is unknown.
	flagsErr error

	source    charRun
	sourceErr error
	firstLine int
	lines     lineIndex
}

func (r *runtime) script(object addr) *script {
	return r.names.scripts.Get(r.mem, object, func() *script {
		l, h := &r.layout.names.script, r.heap()
		s := &script{object: object, firstLine: 1}
		h.check(func() { s.isEval = l.flags != 0 && h.smi(object, l.flags)&evalFlag != 0 })
		s.flagsErr = h.Err()

		// A "//# sourceURL" comment makes the text a file of its own.
		var url, file string
		h.check(func() { url = h.optionalName(object, l.sourceURL) })
		urlErr := h.Err()
		h.check(func() { file = cmp.Or(url, h.optionalName(object, l.name), "<anonymous>") })
		if s.fileErr = h.Err(); s.fileErr == nil {
			s.file = file
		}

		h = r.heap()
		h.check(func() {
			if url == "" {
				s.firstLine += h.smi(object, l.lineOffset)
			}
			s.source = h.flat(h.field(object, l.source))
		})
		if s.sourceErr = h.Err(); s.firstLine != 1 {
			s.sourceErr = cmp.Or(urlErr, s.sourceErr)
		}
		return s
	})
}

// optionalName reads a field that may hold a string, unless its offset is unknown.
func (h heap) optionalName(object addr, offset int) string {
	if offset == 0 {
		return ""
	}
	if name := h.field(object, offset); !isSmi(name) && h.typeOf(name) != h.layout.names.value.oddballType {
		return h.name(name)
	}
	return ""
}
