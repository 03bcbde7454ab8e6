package x64

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

const maxInstruction = 15

// The opcode maps have one letter for each opcode, in rows of sixteen. These
// say what follows the opcode:
//
//	.  nothing            m  a ModRM byte
//	b  an 8-bit value     B  ModRM and an 8-bit value
//	z  a 32-bit value     Z  ModRM and a 32-bit value (16 bits after 0x66)
//	w  a 16-bit value     a  a 64-bit address
//	v  as z, but 64 bits after REX.W
//	!  not decoded: invalid, privileged or never compiled
const (
	oneByteForms = "" +
		"mmmmbz!!mmmmbz!!" + "mmmmbz!!mmmmbz!!" + "mmmmbz!!mmmmbz!!" + "mmmmbz!!mmmmbz!!" +
		"!!!!!!!!!!!!!!!!" + "................" + "!!!m!!!!zZbB!!!!" + "bbbbbbbbbbbbbbbb" +
		"BZ!Bmmmmmmmmmmmm" + "..........!....." + "aaaa....bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw.!!BZ!.!!.b!!" + "mmmm!!!.mmmmmmmm" + "bbbb!!!!zz!b!!!!" + "!!!!!.mm..!!..mm"
	twoByteForms = "" +
		"mm!!!.!!!!!!!m!!" + "mmmmmmmmmmmmmmmm" + "!!!!!!!!mmmmmmmm" + "!.!.!!!!m!B!!!!!" +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.!!!!mmmm" +
		"zzzzzzzzzzzzzzzz" + "mmmmmmmmmmmmmmmm" + "!!.mBm!!!!!mBmmm" + "mm!m!!mmm!Bmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmm!"
)

// These say which general register an opcode may write, beside implied ones:
//
//	r  ModRM's reg    w  ModRM's r/m    x  both    o  the one in the opcode
//
// A capital stands for a byte of the register.
const (
	oneByteWrites = "" +
		"WwRr....WwRr...." + "WwRr....WwRr...." + "WwRr....WwRr...." + "WwRr............" +
		"................" + "................" + "...r.....r.r...." + "................" +
		"Ww.w..XxWwRrwr.w" + "oooooooo........" + "................" + "OOOOOOOOoooooooo" +
		"Ww....Ww........" + "WwWw............" + "................" + "......Ww......Ww"
	twoByteWrites = "" +
		"................" + "................" + "............rr.." + "................" +
		"rrrrrrrrrrrrrrrr" + "r..............." + "................" + "..............w." +
		"................" + "WWWWWWWWWWWWWWWW" + "....ww.....www.r" + "Ww.w..rrr.wwrrrr" +
		"Xx...r.woooooooo" + ".......r........" + "................" + "................"
)

const (
	legacyPrefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
	operandSize    = 0x66
	escape         = 0x0f
	twoByte        = escape << 8 // added to the opcodes that follow an escape
	map38, map3A   = twoByte | 0x38, twoByte | 0x3a
	vex3, vex2     = 0xc4, 0xc5
	evex           = 0x62

	rexB, rexR, rexW = 1, 4, 8

	modRegister = 3 // r/m is a register, not memory
	rmSIB       = 4
	rmNoBase    = 5
)

// encodedRegs lists the registers by their number in an instruction.
var encodedRegs = [16]target.Reg{
	target.RAX, target.RCX, target.RDX, target.RBX, target.RSP, target.RBP, target.RSI, target.RDI,
	target.R8, target.R9, target.R10, target.R11, target.R12, target.R13, target.R14, target.R15,
}

// An instruction holds the fields of an encoding.
type instruction struct {
	size, op int
	rex      byte
	// prefix is the 0x66, 0xf2 or 0xf3 that it has, or that its VEX stands for.
	prefix byte
	// vectorLength counts the doublings of 16 bytes.
	vectorLength byte
	// The fields of ModRM. ext is reg as it extends some opcodes.
	mod, ext byte
	reg, rm  target.Reg
	// based means that the memory operand is just rm plus disp; global, rip plus disp.
	based, global bool
	// Otherwise it is disp, plus rm unless noBase, plus index times scale.
	noBase      bool
	index       target.Reg
	scale       uint8
	disp, value int64
	// writes has the registers that it names and may write.
	writes               target.RegSet
	writesRM, writesByte bool
}

// A byteReader counts on past the end of its bytes, so one check finds an overrun.
type byteReader struct {
	bytes []byte
	at    int
}

func (r *byteReader) next() (b byte) {
	if r.at < len(r.bytes) {
		b = r.bytes[r.at]
	}
	r.at++
	return b
}

func (r *byteReader) signed(size int) (value int64) {
	for i := range size {
		value |= int64(r.next()) << (8 * i)
	}
	spare := 64 - 8*size
	return value << spare >> spare
}

// decode reads the instruction that code starts with.
func decode(code []byte) (in instruction, ok bool) {
	ok = in.read(code)
	return in, ok
}

func (in *instruction) read(code []byte) bool {
	r := byteReader{bytes: code}
	b, valueSize := r.next(), 4
	for ; strings.IndexByte(legacyPrefixes, b) >= 0; b = r.next() {
		if b == operandSize {
			in.prefix, valueSize = b, 2
		} else if b&^1 == 0xf2 && in.prefix == 0 {
			in.prefix = b
		}
	}
	if b&0xf0 == 0x40 {
		in.rex, b = b, r.next()
	}
	if in.rex&rexW != 0 {
		valueSize = 4
	}
	form, writes := in.readOpcode(&r, b)
	if form == 'm' || form == 'B' || form == 'Z' {
		in.readModRM(&r)
	}
	switch {
	case in.op == opUnary8 && in.ext == extTest:
		form, writes = 'b', '.'
	case in.op == opUnary && in.ext == extTest:
		form, writes = 'z', '.'
	case in.op >= opArith8 && in.op <= opArithShort && in.ext == extCompare, in.op == opIndirect && in.ext >= extCall,
		in.op&^1 == opUnary8 && in.ext >= extMultiply:
		writes = '.'
	case form == 'v' && in.rex&rexW != 0:
		valueSize = 8
	}
	switch form {
	case 'b', 'B':
		in.value = r.signed(1)
	case 'a':
		in.value = r.signed(8)
	case 'w':
		in.value = int64(uint16(r.signed(2)))
	case 'z', 'Z', 'v':
		in.value = r.signed(valueSize)
	}
	in.size = r.at
	in.noteWrites(writes)
	return form != '!' && in.size <= min(len(code), maxInstruction)
}

// readOpcode reads the opcode that starts with b, and returns its letters.
func (in *instruction) readOpcode(r *byteReader, b byte) (form, writes byte) {
	space := byte(1) // the opcode map, as VEX numbers them
	var vex byte     // its byte with a register, the length and the prefix
	switch b {
	case escape:
	case vex2:
		vex = r.next()
		in.rex = ^vex >> 5 & rexR
	case vex3, evex:
		first := r.next()
		vex = r.next()
		in.rex, space = ^first>>5|vex>>4&rexW, first&7
	default:
		in.op = int(b)
		return oneByteForms[b], oneByteWrites[b]
	}
	if b != escape {
		in.prefix, in.vectorLength = "\x00\x66\xf3\xf2"[vex&3], vex>>2&1
	}
	if b == evex {
		in.vectorLength = r.next() >> 5 & 3
	}
	last := r.next()
	switch in.op = twoByte | int(last); {
	case space == 2:
		in.op = map38
	case space == 3:
		in.op = map3A
	case space != 1:
		return '!', '.'
	case in.op == map38 || in.op == map3A:
		last = r.next()
	default:
		return twoByteForms[last], twoByteWrites[last]
	}
	const firstScalar, firstExtract, lastExtract, findInString = 0xf0, 0x14, 0x17, 0x61
	form = twoByteForms[byte(in.op)]
	switch {
	case last >= firstScalar:
		if b == vex3 && in.op == map38 { // blsr and mulx write the register in VEX
			in.writes = target.SetOf(encodedRegs[^vex>>3&15])
		}
		return form, 'r'
	case in.op == map3A && last&^2 == findInString:
		in.writes = target.SetOf(target.RCX)
	case in.op == map3A && last >= firstExtract && last <= lastExtract:
		return form, 'w'
	}
	return form, '.'
}

func (in *instruction) readModRM(r *byteReader) {
	modrm := r.next()
	in.mod, in.ext = modrm>>6, modrm>>3&7
	base := modrm & 7
	in.global = in.mod == 0 && base == rmNoBase
	if in.mod != modRegister && base == rmSIB {
		const rexX = 2
		sib := r.next()
		if base, in.index = sib&7, in.register(sib>>3&7, rexX); in.index != target.RSP {
			in.scale = 1 << (sib >> 6)
		}
	}
	in.reg, in.rm = in.register(in.ext, rexR), in.register(base, rexB)
	in.noBase = in.mod == 0 && base == rmNoBase
	in.based = in.mod != modRegister && in.scale == 0 && !in.noBase
	if in.mod == 1 {
		in.disp = r.signed(1)
	} else if in.mod == 2 || in.noBase {
		in.disp = r.signed(4)
	}
}

// register widens three bits by a bit of the REX prefix.
func (in *instruction) register(low, rexBit byte) target.Reg {
	if in.rex&rexBit != 0 {
		low += 8
	}
	return encodedRegs[low]
}

func (in *instruction) opcodeReg() target.Reg { return in.register(byte(in.op&7), rexB) }

// isSecondByte reports whether reg, as the name of a byte, stands for ah, ch, dh or bh.
func (in *instruction) isSecondByte(reg target.Reg) bool {
	return in.rex == 0 && target.SetOf(target.RSP, target.RBP, target.RSI, target.RDI).Has(reg)
}

func (in *instruction) noteWrites(letter byte) {
	const lowerCase = 0x20
	kind := letter | lowerCase
	in.writesRM, in.writesByte = kind == 'w' || kind == 'x', letter != kind
	note := func(reg target.Reg) {
		if in.writesByte && in.isSecondByte(reg) {
			reg = encodedRegs[slices.Index(encodedRegs[:], reg)&3]
		}
		in.writes |= target.SetOf(reg)
	}
	if kind == 'r' || kind == 'x' {
		note(in.reg)
	}
	if in.writesRM && in.mod == modRegister {
		note(in.rm)
	}
	if kind == 'o' {
		note(in.opcodeReg())
	}
}
