package x64

import (
	"testing"

	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/target"
)

func TestJustStored(t *testing.T) {
	const (
		base, address = 0x1000, 0x1040
		store         = "\x48\xc7\x45\xf0\x40\x10\x00\x00"             // at rbp-16
		storeViaRAX   = "\x48\x8d\x05\x39\x00\x00\x00\x48\x89\x45\xf0" // the same
		lower         = "\x48\x83\xc5\xf0"
	)
	for name, test := range map[string]struct {
		code   string
		offset int64
		want   bool
	}{
		"before the register moves": {store, -16, true},
		"another slot":              {store, 0, false},
		"after it has moved":        {store + lower, 0, true},
		"position-independent":      {storeViaRAX + lower, 0, true},
		"past a branch":             {store + "\x75\x10", -16, true},
		"past a jump":               {store + "\xff\x23", -16, false},
		"not yet stored":            {storeViaRAX[:7], -16, false},
	} {
		mem := load(test.code).Mem
		if got := JustStored(mem, base+target.Addr(len(test.code)), address, isa.Operand{Reg: target.RBP, Offset: test.offset}); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
