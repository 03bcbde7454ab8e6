package object

import (
	"debug/elf"
	"encoding/binary"

	"github.com/jitbt/jitbt/internal/elfmatch"
)

const (
	hashWordSize  = 4
	bloomWordSize = 8
	gnuHashHeader = 4 * hashWordSize
	maxHashBytes  = 8 << 20
)

// dynamicValues returns the entries of the dynamic segment, if there is one.
func (f *File) dynamicValues() map[elf.DynTag]uint64 {
	segment := f.header.Find(elf.PT_DYNAMIC)
	if segment == nil {
		return nil
	}
	return elfmatch.DynamicValues(f.loaded(segment.Vaddr, segment.Filesz))
}

// dynamicTable finds .dynsym as the loader does, for a file without sections
// or one that exists only in a process. It is empty if that fails.
func (f *File) dynamicTable() *symbolTable {
	values := f.dynamicValues()
	read := func(tag elf.DynTag, size uint64) []byte {
		addr, ok := values[tag]
		if !ok {
			return nil
		}
		// glibc relocates these addresses in memory; musl does not.
		if f.isMissing() && f.header.LoadAt(addr-uint64(f.module.Bias)) != nil {
			addr -= uint64(f.module.Bias)
		}
		return f.loaded(addr, size)
	}

	table := &symbolTable{hash: parseGNUHash(read(elf.DT_GNU_HASH, maxHashBytes))}
	var count uint64
	if table.hash.valid() {
		count = uint64(table.hash.symbolCount())
	} else if header := read(elf.DT_HASH, 2*hashWordSize); len(header) == 2*hashWordSize {
		count = uint64(hashWord(header, 1))
	}
	table.records = read(elf.DT_SYMTAB, count*elf.Sym64Size)
	table.names = read(elf.DT_STRTAB, values[elf.DT_STRSZ])
	return table
}

// A gnuHash is a .gnu.hash section. Each bucket holds the index of a run of
// symbols, and the chain word of a run's last symbol is odd.
type gnuHash struct {
	buckets, chains []byte
	first           int // the symbol that the first chain word stands for
}

func hashWord(words []byte, i int) int {
	return int(binary.LittleEndian.Uint32(words[i*hashWordSize:]))
}

func parseGNUHash(data []byte) gnuHash {
	if len(data) < gnuHashHeader {
		return gnuHash{}
	}
	bucketCount, first, bloomCount := hashWord(data, 0), hashWord(data, 1), hashWord(data, 2)
	buckets := gnuHashHeader + bloomCount*bloomWordSize
	chains := buckets + bucketCount*hashWordSize
	if chains > len(data) {
		return gnuHash{}
	}
	return gnuHash{data[buckets:chains], data[chains:], first}
}

func (h gnuHash) valid() bool      { return len(h.buckets) > 0 }
func (h gnuHash) bucketCount() int { return len(h.buckets) / hashWordSize }

// chain returns the run of symbols that may have a name.
func (h gnuHash) chain(name string) (start, end int) {
	sum := uint32(5381)
	for _, c := range []byte(name) {
		sum = sum*33 + uint32(c)
	}
	start = hashWord(h.buckets, int(sum)%h.bucketCount())
	return start, h.chainEnd(start)
}

func (h gnuHash) chainEnd(start int) int {
	if start < h.first {
		return start
	}
	for i := start - h.first; i < len(h.chains)/hashWordSize; i++ {
		if hashWord(h.chains, i)&1 != 0 {
			return h.first + i + 1
		}
	}
	return start
}

func (h gnuHash) symbolCount() int {
	last := 0
	for i := range h.bucketCount() {
		last = max(last, hashWord(h.buckets, i))
	}
	return h.chainEnd(last)
}
