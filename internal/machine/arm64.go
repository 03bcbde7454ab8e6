package machine

import "github.com/jitbt/jitbt/internal/target"

// arm64 reads AArch64 code.
type arm64 struct{ mem *target.Memory }

// An a64 is one instruction. Zero is an undefined one.
type a64 uint32

const a64Size = 4

func (in a64) isDirectCall() bool { return in&0xfc000000 == 0x94000000 }

// isCall accepts bl, blr, and the forms of blr that check a signature.
func (in a64) isCall() bool {
	return in.isDirectCall() || in&0xfffffc1f == 0xd63f0000 || in&0xfefff800 == 0xd63f0800
}

func (a arm64) at(pc target.Addr) a64 {
	word, err := a.mem.Uint(pc, a64Size)
	if err != nil || pc%a64Size != 0 {
		return 0
	}
	return a64(word)
}

func (a arm64) CallBefore(ret target.Addr) (target.Addr, bool) {
	in := a.at(ret - a64Size)
	if in.isDirectCall() {
		return ret.Add(int64(int32(in<<6)>>4) - a64Size), true
	}
	return 0, in.isCall()
}

func (arm64) CalledPointer(target.Addr) (target.Addr, bool)     { return 0, false }
func (arm64) Popped(target.Addr) int64                          { return 0 }
func (arm64) Prologue(target.Addr, bool) Prologue               { return Prologue{} }
func (arm64) RestoresSP(target.Addr) (int64, target.Addr, bool) { return 0, 0, false }
func (arm64) Route(_, _ target.Addr, _ bool) Route              { return Route{} }

func (arm64) Layout(target.Addr, bool, target.Addr, target.Addr) (Layout, bool) {
	return Layout{}, false
}
func (arm64) SignalContext(target.Addr) ([]Slot, bool) { return nil, false }
func (arm64) IsFiberBase(target.Addr) bool             { return false }
func (arm64) InStartup(_, _ target.Addr) bool          { return false }
func (arm64) InClone(target.Addr) CloneSide            { return NotInClone }
func (arm64) IsNewThread(*target.Registers) bool       { return false }
