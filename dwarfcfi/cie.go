package dwarfcfi

import (
	"errors"
	"fmt"
	"strings"
)

const maxAugmentationBytes = 32

// A cie is a common information entry: what a group of FDEs share.
type cie struct {
	codeFactor   uint64
	dataFactor   int64
	returnColumn uint16
	addrEncoding encoding
	segmentSize  uint64 // of the selector in front of an FDE's address
	augmented    bool   // FDEs have a block of augmentation data
	signal       bool
	instructions cursor
}

func (t *Table) cieAt(offset uint64) (*cie, error) {
	if known, ok := t.cies.Load(offset); ok {
		return known.(*cie), nil
	}
	rec, err := t.recordAt(offset)
	if err != nil {
		return nil, err
	}
	if rec.kind != cieRecord {
		return nil, errors.New("not a CIE")
	}
	common, err := decodeCIE(rec.body)
	if err != nil {
		return nil, err
	}
	t.cies.Store(offset, common)
	return common, nil
}

func decodeCIE(c cursor) (*cie, error) {
	version := c.U8()
	if version != 1 && version != 3 && version != 4 {
		c.Fail(fmt.Errorf("unsupported version %d", version))
	}
	augmentation := string(c.CString(maxAugmentationBytes))
	if augmentation == "eh" { // GCC 2 put a pointer to exception tables here
		c.Bytes(wordSize)
		augmentation = ""
	}
	common := &cie{addrEncoding: peAbsptr}
	if version == 4 {
		if size := c.U8(); size != wordSize {
			c.Fail(fmt.Errorf("unsupported address size %d", size))
		}
		common.segmentSize = uint64(c.U8())
	}
	common.codeFactor = c.ULEB()
	common.dataFactor = c.SLEB()
	if version == 1 {
		common.returnColumn = uint16(c.U8())
	} else {
		common.returnColumn = c.register()
	}

	var data cursor
	letters, augmented := strings.CutPrefix(augmentation, "z")
	if augmented {
		data = c.sub(c.ULEB())
	}
	common.augmented = augmented
	if err := common.augment(letters, data); err != nil {
		c.Fail(fmt.Errorf("augmentation %q: %w", augmentation, err))
	}
	common.instructions = c
	return common, c.Err()
}

// augment applies the letters of an augmentation string, each of which takes
// its operands from data.
func (common *cie) augment(letters string, data cursor) error {
	common.signal = strings.Contains(letters, "S")
	for i, letter := range letters {
		switch letter {
		case 'R':
			common.addrEncoding = encoding(data.U8())
		case 'L': // the encoding of language-specific data
			data.U8()
		case 'P': // the personality routine
			if e := encoding(data.U8()); e != peOmit {
				data.pointer(e&^peIndirect, bases{})
			}
		case 'S', 'B', 'G': // signal frame; arm64's B key and tagged stack
		default:
			// The data has a length so that new letters can be skipped, but
			// the operands of later letters are lost with them.
			if !common.augmented || strings.Contains(letters[i:], "R") {
				return fmt.Errorf("unknown letter %q", letter)
			}
			return data.Err()
		}
	}
	return data.Err()
}
