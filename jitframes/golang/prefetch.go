package golang

import (
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// PrefetchGreen implements unwind.Prefetcher.
func (r *runtime) PrefetchGreen(walker *unwind.Walker) {
	list, count, err := r.goroutines()
	if err != nil || count == 0 {
		return
	}
	if r.mem.Rehearsing() {
		r.rehearsed = make(map[addr]target.Footprint, min(count, plausibleGoroutines))
	}
	in := r.mem.Reader()
	for i := range count {
		in.Reset()
		g := in.Word(list + i*target.WordSize)
		if in.Err() != nil {
			return
		}
		if r.mem.Unchanged(r.rehearsed[g]) {
			continue
		}
		var walked bool
		if footprint := r.mem.Footprint(func() { walked = r.fetchGoroutine(walker, in, g) }); !walked && r.mem.Rehearsing() {
			r.rehearsed[g] = footprint
		}
	}
}

// fetchGoroutine reports whether it had to walk one. Most need nothing but their stack, as the tables are in the file.
// One that is locked to a thread may have frames of C's on that.
func (r *runtime) fetchGoroutine(walker *unwind.Walker, in *target.Reader, g addr) (walked bool) {
	l := r.layout()
	thread, saved, exists := r.readGoroutine(in, g)
	if !exists || thread.State == unwind.Running || saved.sp == 0 {
		return false
	}
	if in.Word(l.g.lockedM.At(in, g)) != 0 || r.placeOf(saved.pc) == nil {
		_ = r.walkFrom(walker, saved, func(*unwind.Frame) bool { return true })
		return true
	}
	high := in.Word(l.g.stackHigh.At(in, g))
	for page := saved.sp &^ (target.PageSize - 1); page < high && in.Err() == nil; page += target.PageSize {
		in.U8(page)
	}
	return false
}
