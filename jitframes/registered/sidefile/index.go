package sidefile

import (
	"fmt"
	"math/bits"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	// blockSize keeps a large index from being copied as it grows.
	blockSize = 1024
	minScale  = 12
	// About how many bytes an entry takes, and a cell while its map grows.
	entryCost, cellCost = 40, 48
)

var errTooManyRanges = fmt.Errorf("it has more than the limit of %d entries", limits.SideFileEntries)

// An index finds the last range added that holds an address, without sorting.
//
// A range is filed under the cell in which it starts, on a grid whose cells are
// larger than the range. So whatever holds an address starts in that address's
// cell or the one before, on one of a few grids.
type index[T any] struct {
	blocks []*[blockSize]entry[T]
	// Entries are numbered from 1 to count, and 0 stands for none.
	count  int32
	newest map[cell]int32
	scales uint64 // a bit for each grid in use
	// budget is also for what the values refer to.
	budget limits.Budget
	visits int // to entries, in all searches
}

type entry[T any] struct {
	start, size target.Addr
	previous    int32 // in the same cell
	value       T
}

// A cell is an address shifted right by a scale, with that scale in its top byte.
type cell uint64

func cellOf(addr target.Addr, scale int) cell { return cell(scale)<<56 | cell(addr>>scale) }

func (x *index[T]) at(number int32) *entry[T] { return &x.blocks[number/blockSize][number%blockSize] }

// add takes a value that keeps cost bytes.
func (x *index[T]) add(start, size target.Addr, value T, cost int) error {
	if x.count == limits.SideFileEntries {
		return errTooManyRanges
	}
	if x.newest == nil {
		x.newest = map[cell]int32{}
	}
	if x.count++; int(x.count/blockSize) == len(x.blocks) {
		x.blocks = append(x.blocks, new([blockSize]entry[T]))
	}
	scale := min(max(bits.Len64(uint64(size)), minScale), 63)
	home := cellOf(start, scale)
	if x.newest[home] == 0 {
		cost += cellCost
	}
	x.budget.Spend(entryCost + cost)
	*x.at(x.count) = entry[T]{start, size, x.newest[home], value}
	x.newest[home] = x.count
	x.scales |= 1 << scale
	return x.budget.Err()
}

// find returns nil if no range holds addr.
func (x *index[T]) find(addr target.Addr) *entry[T] {
	var best int32
	for scales := x.scales; scales != 0; scales &= scales - 1 {
		scale := bits.TrailingZeros64(scales)
		for _, home := range []cell{cellOf(addr, scale), cellOf(addr-1<<scale, scale)} {
			for number := x.newest[home]; number > best; number = x.at(number).previous {
				x.visits++
				if e := x.at(number); e.start <= addr && addr-e.start < e.size {
					best = number
				}
			}
		}
	}
	if best == 0 {
		return nil
	}
	return x.at(best)
}
