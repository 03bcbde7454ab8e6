package debuginfo

import (
	"errors"
	"math"

	"github.com/jitbt/jitbt/internal/decode"
)

// A form is how an attribute's value is written (DWARF 5, section 7.5.6).
type form uint64

const (
	formAddr          form = 0x01
	formBlock2        form = 0x03
	formBlock4        form = 0x04
	formData2         form = 0x05
	formData4         form = 0x06
	formData8         form = 0x07
	formString        form = 0x08
	formBlock         form = 0x09
	formBlock1        form = 0x0a
	formData1         form = 0x0b
	formFlag          form = 0x0c
	formSdata         form = 0x0d
	formStrp          form = 0x0e
	formUdata         form = 0x0f
	formRefAddr       form = 0x10
	formRef1          form = 0x11
	formRef2          form = 0x12
	formRef4          form = 0x13
	formRef8          form = 0x14
	formRefUdata      form = 0x15
	formIndirect      form = 0x16
	formSecOffset     form = 0x17
	formExprloc       form = 0x18
	formFlagPresent   form = 0x19
	formStrx          form = 0x1a
	formAddrx         form = 0x1b
	formRefSup4       form = 0x1c
	formStrpSup       form = 0x1d
	formData16        form = 0x1e
	formLineStrp      form = 0x1f
	formRefSig8       form = 0x20
	formImplicitConst form = 0x21
	formLoclistx      form = 0x22
	formRnglistx      form = 0x23
	formRefSup8       form = 0x24
	formStrx1         form = 0x25
	formStrx2         form = 0x26
	formStrx3         form = 0x27
	formStrx4         form = 0x28
	formAddrx1        form = 0x29
	formAddrx2        form = 0x2a
	formAddrx3        form = 0x2b
	formAddrx4        form = 0x2c
	formGNUAddrIndex  form = 0x1f01
	formGNUStrIndex   form = 0x1f02
	formGNURefAlt     form = 0x1f20
	formGNUStrpAlt    form = 0x1f21
)

var errForm = errors.New("unknown form")

// A value is an attribute as written: a number, whose form says what it means.
// For a string written in place, the number is its offset.
type value struct {
	form form
	n    uint64
}

func (v value) present() bool { return v.form != 0 }

// isNumber is false for a constant or location that is written as a block.
func (v value) isNumber() bool {
	switch v.form {
	case formData1, formData2, formData4, formData8, formSdata, formUdata, formImplicitConst:
		return true
	}
	return false
}

func (v value) isAddressIndex() bool {
	return v.form == formAddrx || v.form == formGNUAddrIndex || formAddrx1 <= v.form && v.form <= formAddrx4
}

// An encoding is what the sizes of forms depend on.
type encoding struct{ version, addrSize, offsetSize uint64 }

func (e *encoding) isSupported() bool { return 2 <= e.version && e.version <= 5 }

func (e *encoding) sizeOf(f form) (size uint64, fixed bool) {
	switch f {
	case formFlagPresent, formImplicitConst:
		return 0, true
	case formData1, formRef1, formFlag, formStrx1, formAddrx1:
		return 1, true
	case formData2, formRef2, formStrx2, formAddrx2:
		return 2, true
	case formStrx3, formAddrx3:
		return 3, true
	case formData4, formRef4, formRefSup4, formStrx4, formAddrx4:
		return 4, true
	case formData8, formRef8, formRefSup8, formRefSig8:
		return 8, true
	case formData16:
		return 16, true
	case formAddr:
		return e.addrSize, true
	case formStrp, formLineStrp, formSecOffset, formStrpSup, formGNURefAlt, formGNUStrpAlt:
		return e.offsetSize, true
	case formRefAddr:
		if e.version == 2 {
			return e.addrSize, true
		}
		return e.offsetSize, true
	}
	return 0, false
}

func (e *encoding) readValue(c *decode.Cursor, f form) value {
	if f == formIndirect {
		f = form(c.ULEB())
	}
	if size, fixed := e.sizeOf(f); fixed {
		return value{f, c.Uint(size)}
	}
	var n uint64
	switch f {
	case formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx, formGNUAddrIndex, formGNUStrIndex:
		n = c.ULEB()
	case formSdata:
		n = uint64(c.SLEB())
	case formString:
		n = c.Pos()
		c.CString(math.MaxUint64)
	case formBlock1:
		c.Bytes(c.Uint(1))
	case formBlock2:
		c.Bytes(c.Uint(2))
	case formBlock4:
		c.Bytes(c.Uint(4))
	case formBlock, formExprloc:
		c.Block()
	default:
		c.Fail(errForm)
	}
	return value{f, n}
}

// text returns a string that was read from a section; "" if v is none.
func (u *unit) text(section string, v value) string {
	switch v.form {
	case formString:
		return u.file.stringAt(section, v.n)
	case formStrp:
		return u.file.stringAt(".debug_str", v.n)
	case formLineStrp:
		return u.file.stringAt(".debug_line_str", v.n)
	case formStrpSup, formGNUStrpAlt:
		if u.file.supplement != nil {
			return u.file.supplement.stringAt(".debug_str", v.n)
		}
	case formStrx, formStrx1, formStrx2, formStrx3, formStrx4, formGNUStrIndex:
		if offset, ok := u.file.word(".debug_str_offsets", u.root.strOffsetsBase.n, v.n, u.offsetSize); ok {
			return u.file.stringAt(".debug_str", offset)
		}
	}
	return ""
}

// address returns 0, as for discarded code, if v is no address.
func (u *unit) address(v value) uint64 {
	switch {
	case v.form == formAddr:
		return v.n
	case v.isAddressIndex():
		return u.addressAt(v.n)
	}
	return 0
}

func (u *unit) addressAt(index uint64) uint64 {
	if u.skeleton != nil {
		u = u.skeleton
	}
	addr, _ := u.file.word(".debug_addr", u.root.addrBase.n, index, u.addrSize)
	return addr
}

// follow returns the unit, or nil, and the offset of the entry that v refers to.
func (u *unit) follow(v value) (*unit, uint64) {
	switch v.form {
	case formRef1, formRef2, formRef4, formRef8, formRefUdata:
		return u, u.offset + v.n
	case formRefAddr:
		return u.file.unitAround(v.n), v.n
	case formRefSup4, formRefSup8, formGNURefAlt:
		if u.file.supplement != nil {
			return u.file.supplement.unitAround(v.n), v.n
		}
	}
	return nil, 0
}
