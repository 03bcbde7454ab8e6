package core

import (
	"debug/elf"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/elfmatch"
)

// maxNamed is the most missing or unchecked files that warnings name.
const maxNamed = 5

// checkBuildIDs warns of files with code whose first page the core lacks.
func (p *Process) checkBuildIDs() {
	unchecked := map[string]bool{}
	for _, file := range p.files {
		segment := p.segmentAt(file.Start)
		isCode := file.image == p.program || elfmatch.HasFlag(segment, elf.PF_X)
		// A JIT may map its code from a memfd, which no machine has, and maps its jitdump as if it were code.
		isJITs := strings.HasPrefix(file.Path, "/memfd:") || strings.HasSuffix(file.Path, ".dump")
		if isCode && !isJITs && (file.image.header != nil || !file.NamesPE()) && !p.Holds(file.image.first.Start) {
			unchecked[filepath.Base(file.Path)] = true
		}
	}
	if names := slices.Sorted(maps.Keys(unchecked)); len(names) > maxNamed {
		p.warnf("the core lacks the build ids of %d files, so a very similar build could pass for one", len(names))
	} else if len(names) > 0 {
		p.warnf("the core lacks the build ids of these files, so a very similar build could pass for one: %s", strings.Join(names, ", "))
	}
}

// checkProgram warns if the executable is missing or replaced.
func (p *Process) checkProgram() {
	switch {
	case p.program == nil && p.unplaced > 0: // place has said why
	case p.program == nil:
		p.warnf("the core does not say which executable it is from")
	case p.program.header == nil: // nothing to check it against
	case p.options.Exe != "":
		p.checkGivenProgram()
	default:
		if _, err := p.contents(p.program); err != nil {
			p.warnf("%v", err)
		}
	}
}

// checkGivenProgram finds the image that Options.Exe is. That is not the one
// with the entry point if the program was started as "ld.so PROGRAM".
func (p *Process) checkGivenProgram() {
	if given, err := openSource(p.options.Exe); err == nil {
		defer given.close()
		for _, file := range p.files {
			if im := file.image; im.header != nil && file.Start == im.first.Start && p.isBuild(im, given) {
				p.program = im
				return
			}
		}
	}
	p.warnf("%v", otherBuild(p.options.Exe))
}
