package hotspot

import (
	"encoding/binary"
	"errors"

	"github.com/jitbt/jitbt/internal/target"
)

// A fakeJVM is a little memory with a code cache in it, and tables to match.
type fakeJVM struct {
	bytes  []byte
	tables *tables
}

const (
	fakeBase, fakeSize                                       = 0x10000, 0x20000
	fakeHeaps, fakeList, fakeArray, fakeHeap, fakeNames      = fakeBase, fakeBase + 0x10, fakeBase + 0x20, fakeBase + 0x40, fakeBase + 0x100
	fakeMap, fakeCode, fakeLog2Segment, fakeBlockSize   addr = fakeBase + 0x1000, fakeBase + 0x2000, 6, 8
	fakeHeaderSize                                           = 24
	fakeSegments                                             = int(fakeBase+fakeSize-fakeCode) >> fakeLog2Segment
)

func newFakeJVM() *fakeJVM {
	j := &fakeJVM{bytes: make([]byte, fakeSize), tables: &tables{
		fields: map[string]field{
			"CodeCache::_heaps":            {fakeHeaps, true, "GrowableArray<CodeHeap*>*"},
			"GrowableArrayBase::_len":      {0, false, "int"},
			"GrowableArray<int>::_data":    {8, false, "int*"},
			"CodeHeap::_memory":            {0, false, "VirtualSpace"},
			"CodeHeap::_segmap":            {16, false, "VirtualSpace"},
			"CodeHeap::_log2_segment_size": {32, false, "int"},
			"VirtualSpace::_low":           {0, false, "char*"},
			"VirtualSpace::_high":          {8, false, "char*"},
			"HeapBlock::_header":           {0, false, "HeapBlock::Header"},
			"HeapBlock::Header::_used":     {4, false, "u1"},
			"CodeBlob::_name":              {0, false, "const char*"},
			"CodeBlob::_code_offset":       {8, false, "int"},
			"CodeBlob::_data_offset":       {12, false, "int"},
			"CodeBlob::_frame_size":        {16, false, "volatile int"},
		},
		types:  map[string]vmType{"int": {size: 4, signed: true}, "u1": {size: 1}, "HeapBlock": {size: int(fakeBlockSize)}},
		missed: map[string]bool{},
	}}
	j.put(fakeHeaps, fakeList)
	j.put(fakeList, 1, fakeArray)
	j.put(fakeArray, fakeHeap)
	j.put(fakeHeap, fakeCode, fakeBase+fakeSize, fakeMap, 0, fakeLog2Segment)
	copy(j.bytes[fakeNames-fakeBase:], "stub")
	for segment := range fakeSegments {
		j.bytes[int(fakeMap-fakeBase)+segment] = freeSegment
	}
	return j
}

func (j *fakeJVM) put(at addr, words ...addr) {
	for i, word := range words {
		binary.LittleEndian.PutUint64(j.bytes[int(at-fakeBase)+i*wordSize:], uint64(word))
	}
}

// addBlob fills segments with a stub whose frame has so many words, and returns its code.
func (j *fakeJVM) addBlob(first, segments int, words addr) span {
	block, size := fakeCode+addr(first)<<fakeLog2Segment, addr(segments)<<fakeLog2Segment
	j.put(block, 1<<32, fakeNames, fakeHeaderSize|(size-fakeBlockSize)<<32, words)
	hops := j.bytes[int(fakeMap-fakeBase)+first:][:segments]
	hops[0] = 0
	for i := 1; i < segments; i++ {
		hops[i] = byte((i-1)%(freeSegment-1) + 1)
	}
	return span{block + fakeBlockSize + fakeHeaderSize, block + size}
}

func (j *fakeJVM) runtime() *runtime {
	return &runtime{tables: j.tables, mem: target.NewMemory(func(p []byte, at addr) error {
		if at < fakeBase || at-fakeBase > fakeSize || copy(p, j.bytes[at-fakeBase:]) < len(p) {
			return errors.New("unmapped")
		}
		return nil
	})}
}
