package ghc

import (
	"iter"

	"github.com/jitbt/jitbt/internal/target"
)

// maxSearchedData bounds the search of a stripped program's variables.
const maxSearchedData = 64 << 20

// variables returns where the runtime's variables may be. They come last in a module.
func (r *runtime) variables() (from, to target.Addr) {
	return r.module.End - min(r.module.End-r.module.Start, maxSearchedData), r.module.End
}

// pointersIn yields, from the highest down, the words that may point to what the runtime has allocated.
func (r *runtime) pointersIn(from, to target.Addr) iter.Seq[target.Addr] {
	return func(yield func(target.Addr) bool) {
		for at := to&^(word-1) - word; at >= from && at < to && !r.module.HasCode(at); at -= word {
			pointer, err := r.space.Mem.Word(at)
			if err == nil && pointer != 0 && pointer%word == 0 && !r.module.Contains(pointer) && !yield(pointer) {
				return
			}
		}
	}
}
