package descriptor

import (
	"testing"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

func TestCallsAtShowsOnlyWhatThePCSettles(t *testing.T) {
	const code = "[code]\nrange = [0x1000, 0x1100]\nfunction = \"'f'\"\nfile = \"'a.js'\"\nline = 'offset'\n"
	for _, test := range []struct{ rules, want string }{
		{pop + "args = { x = 'u64(sp)' }", "f [toy] () at a.js:16"},
		{pop + "function = 'cstring(u64(fp))'", "?? [toy, function unknown] () at a.js:16"},
		{pop + "when = 'offset == 16'\nfunction = \"'g'\"\n" + pop, "g [toy] () at a.js:16"},
		{pop + "when = 'offset == 17'\nfunction = \"'g'\"\n" + pop, "f [toy] () at a.js:16"},
		{pop + "when = 'u64(sp)'\nfunction = \"'g'\"\n" + pop, "?? [toy] ()"},
		{pop + "when = 'u64(sp)'\nline = 1\nkind = \"'fast'\"\n" + pop, "f [toy] () at a.js"},
	} {
		_, attached := attach(parse(t, code+test.rules), nil)
		frame := &unwind.Frame{PC: codeBase + 16}
		frame.Regs.Set(target.RIP, frame.PC)
		if got := report.Describe(&attached.(*runtime).CallsAt(frame)[0]); got != test.want {
			t.Errorf("%s\ngot %q, want %q", test.rules, got, test.want)
		}
	}
}
