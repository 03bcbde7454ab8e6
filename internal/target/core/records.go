package core

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
)

const noteHeaderSize = 12 // the owner's size, the data's size, the type

// read takes in a note segment one record at a time, since most of it is vector
// registers that nothing needs. It ends quietly at a record that is not whole.
func (n *notes) read(arch *target.Arch, segment *io.SectionReader) error {
	records := bufio.NewReaderSize(segment, 16*target.PageSize)
	var record []byte
	for count, left := 0, segment.Size(); ; count++ {
		head, err := records.Peek(noteHeaderSize)
		if err != nil {
			return nil
		}
		owner, data := int64(binary.LittleEndian.Uint32(head)), int64(binary.LittleEndian.Uint32(head[4:]))
		padded := func(size int64) int64 { return (size + 3) &^ 3 }
		size := noteHeaderSize + padded(owner) + data
		switch {
		case size > left:
			return nil
		case size > limits.Note:
			return fmt.Errorf("the core has a note of %d bytes, over the limit of %s", size, limits.Size(limits.Note))
		case count == limits.Notes:
			return fmt.Errorf("the core has more than the limit of %d notes", limits.Notes)
		}
		size = min(padded(size), left)
		record = append(record[:0], make([]byte, size)...)
		if _, err := io.ReadFull(records, record); err != nil {
			return nil
		}
		if n.add(arch, record); len(n.threads) > limits.Threads {
			return fmt.Errorf("the core has more than the limit of %d threads", limits.Threads)
		}
		left -= size
	}
}
