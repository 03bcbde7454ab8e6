package object

import "github.com/jitbt/jitbt/internal/target"

// InEHFrame reports whether .eh_frame, as opposed to .debug_frame, describes pc.
func (m *Module) InEHFrame(pc target.Addr) bool {
	if _, err := m.FrameEntry(pc); err != nil {
		return false
	}
	table := m.contents().frames[0].table
	if table == nil {
		return false
	}
	_, err := table.Find(uint64(pc - m.Bias))
	return err == nil
}
