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

// A dataFile is a mapped file that is not ELF.
type dataFile struct {
	mappings []*target.Mapping
	standIn
}

func (p *Process) addDataMapping(file *fileMapping) {
	if p.dataFiles[file.Path] == nil {
		p.dataFiles[file.Path] = new(dataFile)
	}
	data := p.dataFiles[file.Path]
	data.mappings = append(data.mappings, &file.Mapping)
}

// dataContents returns a data file, if this machine has one that the witnesses vouch for.
func (p *Process) dataContents(data *dataFile) (*source, error) {
	if data.standIn == (standIn{}) {
		data.err = errAbsent
		if witnesses := p.witnesses(data); len(witnesses) >= minAgreeing {
			data.standIn = p.findFile(data.mappings[0], func(file *source) bool { return isVouchedFor(file, witnesses) })
		}
	}
	return data.file, data.err
}

// A witness is a page of a file as the process had it.
type witness struct {
	offset uint64
	data   []byte
}

// witnesses samples evenly the pages of a file that are in the core.
func (p *Process) witnesses(data *dataFile) (found []witness) {
	heldOf := func(mapping *target.Mapping) uint64 {
		part, err := p.dumped(mapping.Start)
		if err != nil {
			return 0
		}
		return min(uint64(part.Size()), uint64(mapping.End-mapping.Start))
	}
	var total uint64
	for _, mapping := range data.mappings {
		total += heldOf(mapping)
	}
	stride := (total/target.PageSize/maxWitnesses + 1) * target.PageSize
	for _, mapping := range data.mappings {
		// Each mapping adds a sample of its own, so many small ones would add up.
		for skip, held := uint64(0), heldOf(mapping); skip+target.PageSize <= held && len(found) < 2*maxWitnesses; skip += stride {
			// A page of one byte over and over could be any file's.
			page := p.dumpedBytes(mapping.Start+target.Addr(skip), target.PageSize)
			if len(page) == target.PageSize && !bytes.Equal(page[1:], page[:len(page)-1]) {
				found = append(found, witness{mapping.Offset + skip, page})
			}
		}
	}
	return found
}

// isVouchedFor reports whether file is the one that the witnesses come from.
func isVouchedFor(file *source, witnesses []witness) bool {
	// Builds of a program can differ in their code alone, which is what a core leaves out.
	if describe(file) != nil {
		return false
	}
	agreeing := 0
	for _, w := range witnesses {
		if bytes.Equal(w.data, file.bytes(w.offset, target.PageSize)) {
			agreeing++
		}
	}
	return agreeing >= minAgreeing && agreeing*agreeingShare >= len(witnesses)
}
