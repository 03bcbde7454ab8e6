package core

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
)

// A file that is not ELF, such as the JVM's archive of classes, has no build id. Its
// witnesses are those of its pages that the core does hold: the process has written
// to some, and the rest are as the file had them.
const (
	maxWitnesses = 256
	minAgreeing  = 8
	// At least one witness in so many must agree.
	agreeingShare = 8
)

// A witness is a part of a file as the process had it.
type witness struct {
	offset uint64
	data   []byte
}

// witnesses samples evenly the pages of a file that are in the core.
func (p *Process) witnesses(path string) (found []witness) {
	var runs []witness
	var total uint64
	for _, file := range p.files {
		if data, err := p.dumped(file.Start); err == nil && file.Path == path {
			data = held(data, 0, uint64(file.End-file.Start))
			runs, total = append(runs, witness{file.Offset, data}), total+uint64(len(data))
		}
	}
	stride := (total/target.PageSize/maxWitnesses + 1) * target.PageSize
	for _, run := range runs {
		for skip := uint64(0); skip+target.PageSize <= uint64(len(run.data)); skip += stride {
			// A page of one byte over and over could be any file's.
			if page := run.data[skip:][:target.PageSize]; !bytes.Equal(page[1:], page[:len(page)-1]) {
				found = append(found, witness{run.offset + skip, page})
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
		if bytes.Equal(w.data, held(data, w.offset, target.PageSize)) {
			agreeing++
		}
	}
	return agreeing >= minAgreeing && agreeing*agreeingShare >= len(witnesses)
}
