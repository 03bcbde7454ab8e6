package beam

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

// A place is a function, or another piece of generated code.
type place struct {
	module *module
	kind   placeKind
	// name is as the emulator prints it. That of a fragment or a stub has no prefix.
	name []byte
	// A function's body follows its own record, and the few instructions that tracing patches.
	start, body, end target.Addr
	// index counts the module's functions before it.
	index int
}

type placeKind uint8

const (
	unlisted placeKind = iota
	function
	// A stub is a function of the emulator's own, which starts a process or ends a traced call.
	stub
	// exitStub ends a process.
	exitStub
	// A trampoline is a jump to a fragment, before or after a module's functions.
	trampoline

	// The rest are fragments.

	fragment
	// schedulerLoop includes the ways into it from a process's stack.
	schedulerLoop
	// raiser looks for the handler of an exception, and killer ends a process that has got an exit signal.
	raiser
	killer
	// These call C where the whole stack can be scanned.
	collector
	lightBIFCaller
	bifCaller
	nifCaller
)

var fragmentKinds = map[string]placeKind{
	"process_main":           schedulerLoop,
	"raise_exception_shared": raiser,
	"process_exit":           killer,
	"garbage_collect":        collector,
	"call_light_bif_shared":  lightBIFCaller,
	"call_bif_shared":        bifCaller,
	"call_nif_shared":        nifCaller,
}

// isFunction reports whether the place has a frame of its own, with slots for terms.
func (p *place) isFunction() bool { return p.kind == function || p.kind == stub }

// scans reports whether a fragment's callers must have every slot in order.
func (p *place) scans() bool { return p.kind >= collector }

// The sizes of the records in a module's image, and the offsets of the counts in them.
const (
	imageRanges, imageNameSize, imageHeader = 16, 24, 32
	rangeHeader                             = 16
	lineNameSize, lineHeader                = 8, 12
)

// readPlaces takes the ranges of an image. A function has two, of which the first ends where its body starts.
func (m *module) readPlaces(image []byte) error {
	c := decode.At(image, imageRanges)
	count := c.Uint(4)
	c.Seek(imageNameSize)
	c.Seek(imageHeader + c.Uint(2))
	var places []*place
	var head target.Addr
	for functions := 0; count > 0 && !c.Failed(); count-- {
		record := c.Pos()
		start, end, lines, nameSize := m.base+target.Addr(c.Uint(4)), m.base+target.Addr(c.Uint(4)), c.Uint(4), c.Uint(2)
		name := bytes.TrimSuffix(c.Bytes(nameSize), []byte{0})
		for c.Seek(record + rangeHeader + nameSize); lines > 0 && !c.Failed(); lines-- {
			line := c.Pos()
			c.Seek(line + lineNameSize)
			c.Seek(line + lineHeader + c.Uint(2))
		}
		found := &place{module: m, name: name, start: start, body: start, end: end, index: functions}
		switch shared, isFragment := bytes.CutPrefix(name, []byte("global::")); {
		case end < start:
			c.Fail(errors.New("a range ends before it starts"))
		case bytes.HasSuffix(name, []byte("-CodeInfoPrologue")):
			head = start
			continue
		case head != 0:
			found.start, head, functions = head, 0, functions+1
			found.kind, found.name = functionKind(name)
		case bytes.HasSuffix(name, []byte("::codeHeader")), bytes.HasSuffix(name, []byte("::codeFooter")):
			found.kind = trampoline
		case isFragment:
			found.kind, found.name = max(fragment, fragmentKinds[string(shared)]), shared
		}
		places = append(places, found)
	}
	if c.Bytes(0); c.Failed() { // the last record may have been passed over
		return fmt.Errorf("the description of the code at %v is damaged: %w", m.base, c.Err())
	}
	for _, found := range places {
		m.places.Add(found.start, found.end, found)
	}
	return nil
}

func functionKind(name []byte) (placeKind, []byte) {
	own, isStub := bytes.CutPrefix(name, []byte("erts_beamasm:"))
	if !isStub {
		return function, name
	}
	if own, _, _ = bytes.Cut(own, []byte("/")); bytes.HasSuffix(own, []byte("_exit")) {
		return exitStub, own
	}
	return stub, own
}
