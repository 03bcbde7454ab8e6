package dwarfcfi

import (
	"math"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/decode"
)

func TestOperators(t *testing.T) {
	const minus7 = "\x09\xf9"
	for name, test := range map[string]struct {
		code string
		want int64
	}{
		"lit0":             {"\x30", 0},
		"lit31":            {"\x4f", 31},
		"addr":             {"\x03" + le64(1<<40), 1 << 40},
		"const1u":          {"\x08\xfe", 0xfe},
		"const1s":          {"\x09\xfe", -2},
		"const2u":          {"\x0a\xfe\xff", 0xfffe},
		"const2s":          {"\x0b\xfe\xff", -2},
		"const4u":          {"\x0c\xfe\xff\xff\xff", 0xfffffffe},
		"const4s":          {"\x0d\xfe\xff\xff\xff", -2},
		"const8u":          {"\x0e" + le64(1<<60), 1 << 60},
		"const8s":          {"\x0f" + le64(1<<63), math.MinInt64},
		"constu":           {"\x10\xb9\x64", 12857},
		"consts":           {"\x11\xff\x7e", -129},
		"reg0":             {"\x50", 0},
		"reg31":            {"\x6f", 0x1f00},
		"regx":             {"\x90\x40", 0x4000},
		"breg0":            {"\x70\x08", 8},
		"breg31":           {"\x8f\x7f", 0x1eff},
		"bregx":            {"\x92\x40\x02", 0x4002},
		"deref":            {"\x31\x06", 0x0807060504030201},
		"deref_size":       {"\x08\xfd\x94\x03", 0xfffefd},
		"dup":              {"\x33\x12\x1e", 9},
		"drop":             {"\x31\x32\x13", 1},
		"over":             {"\x31\x32\x14", 1},
		"pick":             {"\x31\x32\x33\x15\x02", 1},
		"swap":             {"\x31\x33\x16\x1c", 2},
		"rot, top":         {"\x31\x32\x33\x17", 2},
		"rot, second":      {"\x31\x32\x33\x17\x13", 1},
		"rot, third":       {"\x31\x32\x33\x17\x13\x13", 3},
		"abs":              {minus7 + "\x19", 7},
		"neg":              {"\x37\x1f", -7},
		"not":              {"\x37\x20", -8},
		"and":              {"\x36\x33\x1a", 2},
		"or":               {"\x36\x33\x21", 7},
		"xor":              {"\x36\x33\x27", 5},
		"plus":             {"\x36\x33\x22", 9},
		"plus_uconst":      {"\x36\x23\x7f", 133},
		"minus":            {"\x33\x35\x1c", -2},
		"mul":              {minus7 + "\x33\x1e", -21},
		"div":              {minus7 + "\x32\x1b", -3},
		"div, overflowing": {"\x0f" + le64(1<<63) + "\x09\xff\x1b", math.MinInt64},
		"mod":              {minus7 + "\x34\x1d", 1},
		"shl":              {"\x33\x32\x24", 12},
		"shl, too far":     {"\x33" + minus7 + "\x24", 0},
		"shr":              {minus7 + "\x08\x3c\x25", 15},
		"shra":             {minus7 + "\x31\x26", -4},
		"skip":             {"\x31\x2f\x01\x00\x32", 1},
		"bra, taken":       {"\x35\x31\x28\x01\x00\x32", 5},
		"bra, not taken":   {"\x35\x30\x28\x01\x00\x32", 2},
		"bra, backwards":   {"\x31\x35" + "\x16\x32\x1e\x16\x31\x1c\x12\x28\xf6\xff" + "\x13", 32},
		"nop":              {"\x31\x96", 1},
		"the PLT's CFA":    {"\x77\x08\x80\x0b\x3f\x1a\x3b\x2a\x33\x24\x22", 0x710},
	} {
		if got, err := evaluate([]byte(test.code), fakeMachine{}); err != nil || int64(got) != test.want {
			t.Errorf("%s = %d, %v; want %d", name, int64(got), err, test.want)
		}
	}
}

func TestComparisonsAreSigned(t *testing.T) {
	for op, want := range map[byte][3]uint64{ // of -1, 0 and 1 with 0
		0x29: {0, 1, 0}, 0x2a: {0, 1, 1}, 0x2b: {0, 0, 1},
		0x2c: {1, 1, 0}, 0x2d: {1, 0, 0}, 0x2e: {1, 0, 1},
	} {
		for i := range want {
			if got, err := evaluate([]byte{op}, fakeMachine{}, uint64(i-1), 0); err != nil || got != want[i] {
				t.Errorf("operator %#x on %d and 0 = %d, %v; want %d", op, i-1, got, err, want[i])
			}
		}
	}
}

func TestDamagedExpressions(t *testing.T) {
	for code, want := range map[string]error{
		"":                         errStackEmpty,
		"\x31\x22":                 errStackEmpty,
		"\x31\x15\x01":             errStackEmpty,
		strings.Repeat("\x30", 65): errStackFull,
		"\x2f\xfd\xff":             errTooManySteps,
		"\x2f\xfc\xff":             errWildBranch,
		"\x2f\x01\x00":             errWildBranch,
		"\x31\x30\x1b":             errDivideByZero,
		"\x31\x30\x1d":             errDivideByZero,
		"\x31\x94\x00":             errReadSize,
		"\x31\x94\x09":             errReadSize,
		"\x0c\x01":                 decode.ErrTruncated,
		"\x90\x64":                 errNoRegister,
		"\x09\xff\x06":             errNoMemory,
	} {
		if _, err := evaluate([]byte(code), fakeMachine{}); err != want {
			t.Errorf("% x: got %v, want %v", code, err, want)
		}
	}
	_, err := evaluate([]byte{0x91, 0}, fakeMachine{})
	failsWith(t, err, "operator 0x91 has no meaning")
}
