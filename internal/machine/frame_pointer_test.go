package machine

import (
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

func TestFramePointers(t *testing.T) {
	const (
		enter, exit = "\x55\x48\x89\xe5", "\xc9\xc3"
		sub32       = "\x48\x83\xec\x20"
		alloca      = "\x48\x29\xc4" // sub rsp, rax
		align32     = "\x48\x83\xe4\xe0"
		push        = "\x50"
		call        = "\xff\xd1" // call rcx, whose return address is asked about
		otherCall   = "\xff\xd0"
	)
	for name, test := range map[string]struct {
		code string
		want []int64
	}{
		"fixed":            {enter + "\x53" + sub32 + call + exit, []int64{40}},
		"pushed arguments": {enter + otherCall + push + push + call + exit, []int64{16}},
		"aligned":          {enter + align32 + sub32 + call + exit, []int64{32, 40, 48, 56}},
		// lea r10, [rsp+8] and push [r10-8] lie around the alignment.
		"aligned before the link": {"\x4c\x8d\x54\x24\x08" + align32 + "\x41\xff\x72\xf8" + enter + sub32 + call + exit, []int64{32}},
		// lea r11, [rsp-0x3000]; then sub rsp, 0x1000; cmp rsp, r11; jne
		"probed":                   {enter + "\x4c\x8d\x9c\x24\x00\xd0\xff\xff" + "\x48\x81\xec\x00\x10\x00\x00\x4c\x39\xdc\x75\xf4" + call + exit, []int64{0x3000}},
		"a case of a switch":       {enter + sub32 + "\xff\xe0" + exit + call + exit, []int64{32}},
		"a handler":                {enter + sub32 + otherCall + exit + call + "\x0f\x0b", []int64{32}},
		"two sizes":                {enter + "\x74\x04" + sub32 + call + exit, []int64{0, 32}},
		"alloca":                   {enter + alloca + call + exit, nil},
		"alloca on one path":       {enter + "\x74\x03" + alloca + call + exit, nil},
		"alloca later in a loop":   {enter + call + alloca + "\x75\xf9" + exit, nil},
		"alloca in a case":         {enter + "\x74\x02" + "\xff\xe0" + call + exit + alloca + "\xeb\xf7", nil},
		"alloca after the call":    {enter + sub32 + call + alloca + exit, []int64{32}},
		"pushes in a loop":         {enter + push + "\x75\xfd" + call + exit, nil},
		"rbp is no frame pointer":  {"\x55\x48\x89\xfd" + call + "\x5d\xc3", nil},
		"an instruction not known": {enter + "\x74\x01\x06" + call + exit, nil},
	} {
		const base = 0x1000
		pc := base + target.Addr(strings.Index(test.code, call)+len(call))
		var got []int64
		for _, found := range load(base, []byte(test.code)).FramePointers(pc, false, base, base+target.Addr(len(test.code))) {
			if got = append(got, found.AboveSP); found.ReturnAbove != target.WordSize {
				t.Errorf("%s: the return address is %d above rbp", name, found.ReturnAbove)
			}
		}
		if slices.Sort(got); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
