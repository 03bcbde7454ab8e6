package spidermonkey

import (
	"bytes"
	"encoding/binary"
	"slices"
)

const (
	codeAlignment = 16
	maxCodeSize   = 32 << 20 // far above what one compilation yields
	codeKindShift = 5
	windowSize    = 64 // enough for any instruction sequence that is looked for
)

// The numbering of CodeKind in jit/ExecutableAllocator.h.
const (
	kindIon = iota
	kindBaseline
	kindRegExp
)

// codeClass says what a block of code is. The engine's own kinds are coarser:
// they do not tell a script's code from its inline caches.
type codeClass uint8

const (
	sharedCode codeClass = iota // trampolines, fallback stubs and other helpers
	interpreterCode
	baselineCode
	ionCode
	baselineIC
	ionIC
	regexpCode
)

// A block is the code of one JitCode.
type block struct {
	object      addr // the JitCode
	start, end  addr
	class       codeClass
	invalidated bool
	prologue    addr // where Baseline code and the interpreter push rbp
	ionScript   addr
}

func (b *block) holds(pc addr) bool { return b.start <= pc && pc < b.end }

// hasBaselineFrame reports whether the code keeps a BaselineFrame under rbp.
func (b *block) hasBaselineFrame() bool {
	return b.class == interpreterCode || b.class == baselineCode
}

// blockAt returns the block that holds pc, or nil.
func (v *view) blockAt(pc addr) *block {
	i, found := slices.BinarySearchFunc(v.blocks, pc, func(b *block, pc addr) int {
		switch {
		case b.holds(pc):
			return 0
		case b.start < pc:
			return -1
		}
		return 1
	})
	if found {
		return v.blocks[i]
	}
	floor, ok := v.codeFloor(pc)
	if !ok {
		return nil
	}
	return v.searches.Get(v.mem, pc, func() *block { return v.addBlock(pc, floor, i) })
}

// addBlock finds the block that holds pc, and puts it at its place, i, among those that are known.
func (v *view) addBlock(pc, floor addr, i int) *block {
	if i > 0 {
		floor = max(floor, v.blocks[i-1].end)
	}
	b := v.findBlock(pc, floor)
	if b == nil || !b.holds(pc) || i < len(v.blocks) && b.end > v.blocks[i].start {
		return nil
	}
	// A script's code that cannot be read would pass for an inline cache, and its call be left out.
	if coarse := b.class; v.mem.TrackReadFaults(func() { v.classify(b) }) != nil && b.class == coarse {
		return nil
	}
	v.blocks = slices.Insert(v.blocks, i, b)
	return b
}

// isGenerated reports whether pc is in generated code, even if that is being patched.
func (v *view) isGenerated(pc addr) bool { return v.isExecutable(pc) || v.blockAt(pc) != nil }

// findBlock searches down from pc for the nearest block: a place whose preceding
// word points to an object that points back at it.
func (v *view) findBlock(pc, floor addr) *block {
	l := &v.layout.code
	for start := pc &^ (codeAlignment - 1); start >= floor+l.pointerGap && pc-start < maxCodeSize; start -= codeAlignment {
		r := v.mem.Reader()
		object := r.Word(start - l.pointerGap)
		if r.Err() != nil {
			return nil
		}
		if !isPointer(object) || !v.isMapped(object) || r.Word(object+l.start) != start {
			continue
		}
		size := r.U32(object + l.size)
		b := &block{object: object, start: start, end: start + addr(size), invalidated: r.U8(object+l.flags)&1 != 0}
		switch r.U8(object+l.kind) >> codeKindShift {
		case kindIon:
			b.class = ionIC
		case kindBaseline:
			b.class = baselineIC
		case kindRegExp:
			b.class = regexpCode
		}
		if r.Err() != nil || size > maxCodeSize {
			return nil
		}
		return b
	}
	return nil
}

// classify picks out the blocks that run scripts, by their instructions.
func (v *view) classify(b *block) {
	switch b.class {
	case ionIC:
		if b.ionScript = v.embeddedIonScript(b); b.ionScript != 0 {
			b.class = ionCode
		}
	case baselineIC, sharedCode:
		prologue, ok := v.baselinePrologue(b)
		if !ok {
			return
		}
		b.prologue = prologue
		if b.class == baselineIC {
			b.class = baselineCode
		} else {
			b.class = interpreterCode
		}
	}
}

// baselinePrologue finds where code that builds a BaselineFrame pushes rbp. Only
// such code has a jump over the profiler's instrumentation next to that push:
// before it, or after it and up to the instruction that makes room for the frame.
func (v *view) baselinePrologue(b *block) (addr, bool) {
	code, pushed := bytes.CutPrefix(v.codeFrom(b, b.start), opLinkFrame)
	if !pushed {
		code, pushed = bytes.CutPrefix(code, opEnterFrame)
	}
	skip, ok := branchTarget(code, opJump, opJumpOff)
	if !ok {
		return 0, false
	}
	if !pushed {
		return b.start + addr(skip), bytes.HasPrefix(v.codeFrom(b, b.start+addr(skip)), opEnterFrame)
	}
	size, _ := adjustsSP(v.codeFrom(b, b.start+addr(len(opLinkFrame))+addr(skip)), modrmSubSP)
	if size > 0 && v.layout.borrowed {
		v.layout.baseline.frameSize = addr(size)
	}
	return b.start, size > 0
}

// embeddedIonScript finds the pointer that Ion code keeps to its IonScript for
// the day it is invalidated, when its script no longer leads there.
func (v *view) embeddedIonScript(b *block) addr {
	for code := v.allCode(b); ; {
		_, code, _ = bytes.Cut(code, opInvalidated)
		if len(code) < wordSize {
			return 0
		}
		if script := addr(binary.LittleEndian.Uint64(code)); v.isIonScriptOf(script, b) {
			return script
		}
	}
}
