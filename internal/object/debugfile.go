package object

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"sync"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/object/debuginfo"
	"github.com/jitbt/jitbt/internal/object/debuginfod"
)

// companions are the other ELF files that describe a File, each nil if there is
// none or it has not been needed yet.
type companions struct {
	separate   *File   // the debug file
	supplement *File   // what dwz moved out of the DWARF
	mini       *File   // MiniDebugInfo
	split      []*File // .dwo and .dwp files
	info       *debuginfo.Info
	prefetcher prefetcher
	downloads  debuginfod.Client // for a file that is no module of a Space

	searchedLocally, searchedServers, unpackedMini bool
	// err is the last reason why one was found but not used.
	err error
}

func (c *companions) files() []*File {
	return slices.DeleteFunc(append([]*File{c.separate, c.supplement, c.mini}, c.split...), func(f *File) bool { return f == nil })
}

// DebugErr says why debug information that names asked for so far was not
// used, as when a download failed. That there is none is no error.
func (f *File) DebugErr() error {
	err := f.sectionErr()
	for _, file := range f.debug.files() {
		err = cmp.Or(err, file.sectionErr(), file.refused)
	}
	if info := f.debug.info; err == nil && info != nil && info.Err() != nil {
		err = fmt.Errorf("%s: cannot read its DWARF: %w", f.Path, info.Err())
	}
	return cmp.Or(err, f.refused, f.debug.err, f.debug.downloads.Skipped())
}

func (f *File) hasDWARF() bool {
	// An object that is not yet linked has the wrong addresses and strings.
	unlinked := elf.Type(f.header.Type) == elf.ET_REL && f.findSection(".rela.debug_info") != nil && !f.relocated
	return f.findSection(".debug_info") != nil && !unlinked
}

// localDebugFile returns the debug file if this machine has it. Walks use this,
// so that no process stays stopped for a download.
func (f *File) localDebugFile() *File {
	if !f.debug.searchedLocally && !f.hasDWARF() {
		f.debug.searchedLocally = true
		if f.debug.separate = f.findByBuildID(f.buildID()); f.debug.separate == nil {
			f.debug.separate = f.findByDebugLink()
		}
		if f.debug.separate == nil && f.findSection(".symtab") == nil {
			f.debug.separate = f.findInFolders(f.buildID(), func(file indexed) bool { return file.hasNames })
		}
	}
	return f.debug.separate
}

// dwarf returns the reader of the file's lines and inlined calls, or nil.
func (f *File) dwarf() *debuginfo.Info {
	if f.debug.info != nil {
		return f.debug.info
	}
	source := f
	if !f.hasDWARF() {
		if f.localDebugFile() == nil && !f.debug.searchedServers && len(f.Debug.Servers) > 0 {
			f.debug.searchedServers = true
			f.debug.separate, f.index = f.download(f.buildID()), nil
		}
		if source = f.debug.separate; source == nil || !source.hasDWARF() {
			return nil
		}
	}
	supplement := sync.OnceValue(func() *File {
		f.debug.supplement = f.findSupplement(source)
		return f.debug.supplement
	})
	f.debug.info = debuginfo.New(source.sectionPrefix, func(name string, size int) []byte {
		if supplement() == nil {
			return nil
		}
		return supplement().sectionPrefix(name, size)
	})
	f.debug.info.Limit(limits.DWARFRatio*len(source.data) + limits.DWARFExcess)
	f.debug.info.FindSplitWith((&splitSearch{owner: f, source: source, size: len(source.data)}).find)
	return f.debug.info
}

// HasDWARF reports whether this machine has DWARF for the module, in its own file
// or another. It reads none.
func (m *Module) HasDWARF() bool {
	f := m.contents()
	return f.hasDWARF() || f.localDebugFile() != nil && f.localDebugFile().hasDWARF()
}

// Types is debuginfo.Info.Types, or nil unless HasDWARF. Walks use it, and no
// process stays stopped for a download.
func (m *Module) Types(within string, files ...string) *debuginfo.Types {
	if !m.HasDWARF() {
		return nil
	}
	return m.contents().dwarf().Types(within, files...)
}

// allTables adds to a stripped file's symbols those of its debug file or MiniDebugInfo.
func (f *File) allTables() []*symbolTable {
	own := f.ownTables()
	if debug := f.localDebugFile(); debug != nil && debug.findSection(".symtab") != nil {
		return slices.Concat(own, debug.ownTables())
	}
	if mini := f.miniDebugInfo(); mini != nil {
		return slices.Concat(own, mini.ownTables())
	}
	return own
}

func (f *File) miniDebugInfo() *File {
	if packed := f.sectionData(".gnu_debugdata"); packed != nil && !f.debug.unpackedMini {
		f.debug.unpackedMini = true
		var err error
		if f.debug.mini, err = f.openMiniDebugInfo(packed); err != nil {
			f.debug.err = fmt.Errorf("%s: cannot unpack .gnu_debugdata: %w", f.Path, err)
		}
	}
	return f.debug.mini
}
