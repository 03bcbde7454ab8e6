package core

import (
	"bytes"

	"github.com/jitbt/jitbt/internal/target"
)

// A file that is not ELF has no build id, so it is checked against samples of its pages
// that the core does hold. The process has written to some, and the rest are as the
// file had them.
const (
	maxSamples  = 256
	minAgreeing = 8
	// At least one sample in so many must agree.
	agreeingShare = 8
)

// A dataFile is a mapped file that is not ELF.
type dataFile struct {
	mappings []*target.Mapping
	localFile
}

func (p *Process) addDataMapping(file *fileMapping) {
	if p.dataFiles[file.Path] == nil {
		p.dataFiles[file.Path] = new(dataFile)
	}
	data := p.dataFiles[file.Path]
	data.mappings = append(data.mappings, &file.Mapping)
}

// dataContents returns a data file, if this machine has one that matches the samples.
func (p *Process) dataContents(data *dataFile) (*source, error) {
	if data.localFile == (localFile{}) {
		data.err = errNotInCore
		if samples := p.samples(data); len(samples) >= minAgreeing {
			data.localFile = p.findFile(data.mappings[0], func(file *source) bool { return matchesSamples(file, samples) })
		}
	}
	return data.file, data.err
}

// A sample is a page of a file as the process had it.
type sample struct {
	offset uint64
	data   []byte
}

// samples picks evenly among the pages of a file that are in the core.
func (p *Process) samples(data *dataFile) (found []sample) {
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
	stride := (total/target.PageSize/maxSamples + 1) * target.PageSize
	for _, mapping := range data.mappings {
		// Each mapping adds a sample of its own, so many small ones would add up.
		for skip, held := uint64(0), heldOf(mapping); skip+target.PageSize <= held && len(found) < 2*maxSamples; skip += stride {
			// A page of one byte over and over could be any file's.
			page := p.dumpedBytes(mapping.Start+target.Addr(skip), target.PageSize)
			if len(page) == target.PageSize && !bytes.Equal(page[1:], page[:len(page)-1]) {
				found = append(found, sample{mapping.Offset + skip, page})
			}
		}
	}
	return found
}

// matchesSamples reports whether file is the one that the samples come from.
func matchesSamples(file *source, samples []sample) bool {
	// Builds of a program can differ in their code alone, which is what a core leaves out.
	if describe(file) != nil {
		return false
	}
	agreeing := 0
	for _, w := range samples {
		if bytes.Equal(w.data, file.bytes(w.offset, target.PageSize)) {
			agreeing++
		}
	}
	return agreeing >= minAgreeing && agreeing*agreeingShare >= len(samples)
}
