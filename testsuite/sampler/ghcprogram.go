package sampler

import (
	"debug/elf"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// A ghcProgram has the symbols of a program that is linked at a fixed address.
type ghcProgram struct {
	names     map[target.Addr]string
	functions map[string]elf.Symbol
	text      *elf.Section
}

func openGHCProgram(path string) (*ghcProgram, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	p := &ghcProgram{names: map[target.Addr]string{}, functions: map[string]elf.Symbol{}, text: file.Section(".text")}
	for _, symbol := range symbols {
		if symbol.Size > 0 {
			p.names[target.Addr(symbol.Value)], p.functions[symbol.Name] = symbol.Name, symbol
		}
	}
	return p, err
}

func (p *ghcProgram) isText(addr target.Addr) bool { return uint64(addr)-p.text.Addr < p.text.Size }

// stgRun is the name by which StgRun has a size.
const stgRun = "StgRunIsImplementedInAssembler"

func (p *ghcProgram) start(function string) target.Addr {
	return target.Addr(p.functions[function].Value)
}

func (p *ghcProgram) within(function string, pc target.Addr) bool {
	return uint64(pc-p.start(function)) < p.functions[function].Size
}

// runToHaskell stops at the next entry to StgRun that is not for a callback.
func (t *tracee) runToHaskell(p *ghcProgram) error {
	isRoot := func(l link) bool { return p.within("hs_main", l.pc-1) || p.within("workerStart", l.pc-1) }
	for {
		if err := t.runTo(p.start(stgRun), 0); err != nil || slices.ContainsFunc(t.nativeStack(), isRoot) {
			return err
		}
	}
}
