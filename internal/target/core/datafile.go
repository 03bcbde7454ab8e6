package core

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
)

// A file that is not ELF, such as the JVM's archive of classes, has no build id. Its
// witnesses are those of its pages that the core does hold: the process has written
// to some, and the rest are as the file had them.
const (
	maxWitnesses = 64 // from one mapping
	minAgreeing  = 8
	// At least one witness in so many must agree.
	agreeingShare = 4
)

// A witness is a page of a file as the process had it.
type witness struct {
	offset uint64
	page   []byte
}

// witnesses samples the pages of a file that are in the core.
func (p *Process) witnesses(path string) (found []witness) {
	for _, file := range p.files {
		if file.Path != path {
			continue
		}
		pages := uint64(file.End-file.Start) / target.PageSize
		count := min(pages, maxWitnesses)
		for i := range count {
			skip := i * pages / count * target.PageSize
			data, _ := p.dumped(file.Start + target.Addr(skip))
			// A page of one byte over and over could be any file's.
			if page := held(data, 0, target.PageSize); len(page) == target.PageSize && !bytes.Equal(page[1:], page[:len(page)-1]) {
				found = append(found, witness{file.Offset + skip, page})
			}
		}
	}
	return found
}

// isVouchedFor reports whether data is the file that the witnesses come from.
func isVouchedFor(data []byte, witnesses []witness) bool {
	// Builds of a program can differ in their code alone, which is what a core leaves out.
	if _, isELF := readHeader(data); isELF {
		return false
	}
	agreeing := 0
	for _, w := range witnesses {
		if bytes.Equal(w.page, held(data, w.offset, target.PageSize)) {
			agreeing++
		}
	}
	return agreeing >= minAgreeing && agreeing*agreeingShare >= len(witnesses)
}
