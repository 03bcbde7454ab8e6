package descriptor

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

var errNoSymbol = errors.New("no loaded file has the symbol")

// symbols finds the symbols that a descriptor names, anew when libraries come or go.
type symbols struct {
	space   *object.Space
	version int
	found   map[string]definition
	blocks  target.Cache[threadModule, word]
}

type definition struct {
	object.Symbol
	module *object.Module // nil if there is no such symbol
}

type threadModule struct {
	pointer target.Addr
	module  *object.Module
}

func (s *symbols) lookup(name string) (definition, error) {
	if s.found == nil || s.version != s.space.Version() {
		s.found, s.version = map[string]definition{}, s.space.Version()
	}
	found, searched := s.found[name]
	if !searched {
		found = s.search(name)
		s.found[name] = found
	}
	if found.module == nil {
		return found, fmt.Errorf("%w %q", errNoSymbol, name)
	}
	return found, nil
}

// search turns to debug files only if it must, as opening them is slow.
func (s *symbols) search(name string) definition {
	if symbol, module := s.space.Lookup(name); module != nil {
		return definition{symbol, module}
	}
	for _, module := range s.space.Modules() {
		for symbol := range module.Symbols(name) {
			if symbol.Name == name {
				return definition{symbol, module}
			}
		}
	}
	return definition{}
}

func (s *symbols) global(name string) (target.Addr, error) {
	found, err := s.lookup(name)
	if found.ThreadLocal {
		return 0, fmt.Errorf("%s is thread-local; write tls('%[1]s')", name)
	}
	return found.Addr, err
}

func (s *symbols) threadLocal(name string, pointer target.Addr) (target.Addr, error) {
	found, err := s.lookup(name)
	if err != nil {
		return 0, err
	}
	if !found.ThreadLocal {
		return 0, fmt.Errorf("%s is not thread-local; write sym('%[1]s')", name)
	}
	block := s.blocks.Get(s.space.Mem, threadModule{pointer, found.module}, func() (block word) {
		block.value, block.err = found.module.ThreadBlock(pointer)
		return block
	})
	return block.value + found.Addr, block.err
}

func (s *symbols) nameAt(addr target.Addr) (string, error) {
	if module := s.space.Module(addr); module != nil {
		if symbol, ok := module.Symbol(addr); ok {
			return object.Demangle(symbol.Name), nil
		}
	}
	return "", fmt.Errorf("no symbol covers %v", addr)
}
