package dwarfcfi

import "testing"

func TestRecover(t *testing.T) {
	const cfa, wordAt0x10 = 0x20, 0x1716151413121110
	for text, test := range map[string]struct {
		rule           Rule
		value, savedAt uint64
		err            error
	}{
		"undefined":            {Rule{Kind: Undefined}, 0, 0, ErrUndefined},
		"same value":           {Rule{Kind: SameValue}, 0x300, 0, nil},
		"at cfa-16":            {Rule{Kind: AtOffset, Offset: -16}, wordAt0x10, 0x10, nil},
		"at cfa+65536":         {Rule{Kind: AtOffset, Offset: 1 << 16}, 0, 0, errNoMemory},
		"cfa+8":                {Rule{Kind: ValueOffset, Offset: 8}, 0x28, 0, nil},
		"r5":                   {Rule{Kind: InRegister, Reg: 5}, 0x500, 0, nil},
		"r100":                 {Rule{Kind: InRegister, Reg: 100}, 0, 0, errNoRegister},
		"at expression(40 1c)": {Rule{Kind: AtExpression, Expression: []byte{0x40, 0x1c}}, wordAt0x10, 0x10, nil},
		"at expression(13)":    {Rule{Kind: AtExpression, Expression: []byte{0x13}}, 0, 0, errStackEmpty},
		"expression(40 1c)":    {Rule{Kind: ValueExpression, Expression: []byte{0x40, 0x1c}}, 0x10, 0, nil},
	} {
		t.Run(text, func(t *testing.T) {
			equal(t, test.rule.String(), text)
			var value, savedAt uint64
			var err error
			allocations := testing.AllocsPerRun(10, func() {
				value, savedAt, err = RegisterRule{3, test.rule}.Recover(fakeMachine{}, cfa)
			})
			equal(t, err, test.err)
			equal(t, value, test.value)
			equal(t, savedAt, test.savedAt)
			equal(t, allocations, 0)
		})
	}
}

func TestFrameAddress(t *testing.T) {
	for _, test := range []struct {
		rule Rule
		want uint64
		err  error
	}{
		{Rule{Kind: InRegister, Reg: 7, Offset: -8}, 0x6f8, nil},
		{Rule{Kind: InRegister, Reg: 100}, 0, errNoRegister},
		{Rule{Kind: ValueExpression, Expression: []byte{0x77, 0x10, 0x06}}, 0x1716151413121110, nil},
		{Rule{Kind: ValueExpression, Expression: []byte{0x12}}, 0, errStackEmpty},
		{Rule{}, 0, errNoCFA},
	} {
		t.Run(test.rule.String(), func(t *testing.T) {
			row := Row{CFA: test.rule}
			var got uint64
			var err error
			allocations := testing.AllocsPerRun(10, func() { got, err = row.FrameAddress(fakeMachine{}) })
			equal(t, err, test.err)
			equal(t, got, test.want)
			equal(t, allocations, 0)
		})
	}
}
