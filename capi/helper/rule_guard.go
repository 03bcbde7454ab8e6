package main

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// maxWitness bounds the code that a capture reads to check one rule.
const maxWitness = 1024

// guards makes the guards of one job.
type guards struct {
	space *object.Space
	// modules has guardCode for one that nothing but its code tells from another.
	modules map[*object.Module]ruleGuard
}

func newGuards(space *object.Space) *guards {
	return &guards{space, map[*object.Module]ruleGuard{}}
}

// of returns the guard for a rule that rests on the code from start up to end.
func (g *guards) of(start, end target.Addr) (ruleGuard, bool) {
	if module := g.space.Module(end - 1); module != nil && module.HasCode(end-1) {
		guard, known := g.modules[module]
		if !known {
			guard = g.ofModule(module)
			g.modules[module] = guard
		}
		if guard.kind != guardCode {
			return guard, true
		}
	}
	code, err := g.space.Mem.Bytes(start, int(min(end-start, maxWitness)))
	guard := witness(guardCode, start, code)
	const pairMask = 2*target.PageSize - 1
	last := start + target.Addr(len(code)) - 1
	if mapping, _ := g.space.Mapping(start); !mapping.Presumed && mapping.Contains(start&^pairMask) && mapping.Contains(last|pairMask) {
		guard.paired = 1
	}
	return guard, err == nil
}

func (g *guards) ofModule(module *object.Module) ruleGuard {
	kind, _, _ := want(wantGuardKind, uint64(module.Start), 0, nil, nil)
	switch kind {
	case guardNone:
		return ruleGuard{kind: guardNone}
	case guardLibrary:
		page, _ := g.space.Mem.Bytes(module.Start, target.PageSize)
		if id := module.BuildID(); len(id) > 0 && bytes.Contains(page, id) {
			return witness(guardLibrary, module.Start+target.Addr(bytes.Index(page, id)), id)
		}
	}
	return ruleGuard{kind: guardCode}
}

func witness(kind uint16, addr target.Addr, data []byte) ruleGuard {
	return ruleGuard{kind: kind, witness: addr, size: uint32(len(data)), digest: witnessDigest(data)}
}

// witnessDigest is the twin of witness_digest in ../rule_guard.c.
func witnessDigest(data []byte) uint64 {
	const scatter, word = 0x9e3779b97f4a7c15, target.WordSize
	digest, key, end := uint64(len(data)), uint64(scatter), len(data)
	if end < word {
		for _, b := range data {
			digest = digest<<8 | uint64(b)
		}
		return digest
	}
	mix := func(first, second int) uint64 {
		high, low := bits.Mul64(binary.LittleEndian.Uint64(data[first:])^key, binary.LittleEndian.Uint64(data[second:])+key+scatter)
		return high ^ low
	}
	at := 0
	for ; end-at > 2*word; at, key = at+2*word, key+scatter {
		digest += mix(at, at+word)
	}
	return digest + mix(min(at, end-word), end-word)
}
