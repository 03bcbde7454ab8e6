package target

import "strconv"

// Addr is an address in the target, or a word that may be one.
type Addr uint64

func (a Addr) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// Add returns a moved by a signed number of bytes.
func (a Addr) Add(bytes int64) Addr { return a + Addr(bytes) }

// UserBits is the width of the addresses that x86-64 Linux gives a program that asks for no wider ones.
const UserBits = 47

// Plausible reports whether a word may point to such a program's memory. It spares
// a search the reads that would show most words to be no pointer.
func (a Addr) Plausible() bool { return a >= PageSize && a>>UserBits == 0 }
