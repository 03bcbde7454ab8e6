package limits

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"
)

// askEvery keeps small pieces from contending for usage.
const askEvery = 64 << 10

// A Budget counts the memory of something that grows piece by piece. After one
// refusal it refuses everything. The zero value heeds only the caps on memory.
type Budget struct {
	Limit int // in bytes, if not zero

	spent, asked int
	err          error
}

// Err returns the refusal, if there was one.
func (b *Budget) Err() error { return b.err }

// Refuse ends the budget for another limit than that of memory.
func (b *Budget) Refuse(err error) { b.err = cmp.Or(b.err, err) }

// Spend reports whether size more bytes may be kept.
func (b *Budget) Spend(size int) bool {
	switch b.spent += size; {
	case b.err != nil:
	case b.Limit > 0 && b.spent > b.Limit:
		b.err = fmt.Errorf("it needs more than the limit of %d MiB of memory", b.Limit>>20)
	case b.spent-b.asked >= askEvery:
		b.err, b.asked = Afford(b.spent-b.asked), b.spent
	}
	return b.err == nil
}

// Append is append within a budget. It drops the item if that is refused.
func Append[T any](b *Budget, items []T, item T) []T {
	if len(items) == cap(items) {
		// append grows a long slice by only a quarter, and so copies it five times.
		more, size := max(len(items), 1), int(unsafe.Sizeof(item))
		b.spent -= len(items) * size // the old array is let go
		b.asked -= len(items) * size
		if !b.Spend((len(items) + more) * size) {
			return items
		}
		items = append(slices.Grow([]T(nil), len(items)+more), items...)
	}
	return append(items, item)
}
