package livestack

import (
	"bytes"
	"time"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target/live"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	mappingsLife = time.Second
	// headerSize takes in a module's ELF header, its segments' sizes and, as a rule, its build id.
	headerSize = 1024
)

// A moduleCheck spares most samples the listing of the mappings, which takes
// longer than a walk, and grows with the number of threads.
type moduleCheck struct {
	process  *live.Process
	engine   *engine.Engine
	listedAt time.Time
	// headers has the first bytes of the modules that samples have had frames in.
	headers map[*object.Module][]byte
	// unloads means that one of those has since been unloaded.
	unloads bool
}

func (m *moduleCheck) renewIfOld() {
	if time.Since(m.listedAt) > mappingsLife {
		m.renew()
	}
}

func (m *moduleCheck) renew() {
	before := m.engine.Space.Version()
	_ = m.process.Refresh() // if the process has ended, the next look says so
	m.engine.Invalidate()
	if m.engine.Refresh(); m.headers == nil || m.engine.Space.Version() != before {
		for module := range m.headers {
			m.unloads = m.unloads || m.engine.Space.Module(module.Start) != module
		}
		m.headers = map[*object.Module][]byte{}
	}
	m.listedAt = time.Now()
}

// renewFor lists the mappings anew if a stack may have met code that was mapped since
// the last list, and reports whether it has.
func (m *moduleCheck) renewFor(stack report.Stack) bool {
	stale, checked := stack.Stop != "", map[*object.Module]bool{nil: true}
	for _, frame := range stack.Frames {
		if stale = stale || frame.Module == nil && frame.Via != unwind.ViaRuntime; !checked[frame.Module] {
			known, isKnown := m.headers[frame.Module]
			checked[frame.Module], stale = true, stale || !isKnown || !bytes.Equal(known, m.header(frame.Module))
		}
	}
	if stale {
		m.renew()
		delete(checked, nil)
		for module := range checked {
			m.headers[module] = m.header(module)
		}
	}
	return stale
}

func (m *moduleCheck) header(module *object.Module) []byte {
	header := make([]byte, headerSize)
	if m.process.ReadAt(header, module.Start) != nil {
		return nil
	}
	return header
}
