package descriptor

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const (
	// root makes 0x1e00 the outermost frame. It takes three lines.
	root = "[[frame]]\nwhen = 'pc == 0x1e00'\noutermost = true\n"
	pop  = "[[frame]]\ncfa = 'sp + 8'\nsaved = { pc = -8 }\n"
)

var walks = map[string]struct {
	descriptor string
	memory     words
	want       string
}{
	"frame pointers": {
		root + "[[frame]]\ncfa = 'fp + 16'\nsaved = { pc = -8, fp = -16 }",
		words{0x3010: {0x3040, 0x1020}, 0x3040: {0, 0x1e00}},
		"0x1010 ?? [toy] ()\n0x1020 ?? [toy] ()\n0x1e00 ?? [toy] ()",
	},
	"array with sizes, names and a prologue": {`
		[code]
		rows = { at = 0x2000, count = 3, stride = 32 }
		range = ["u64(row)", "u64(row + 8)"]
		function = "cstring(row + 24)"
		[[frame]]
		when = "offset == 0"
		cfa = "sp + 8"
		saved = { pc = -8 }
		[[frame]]
		when = "u32(row + 16)"
		cfa = "sp + u32(row + 16)"
		saved = { pc = -8 }
		file = "'a.js'"
		line = "offset"
		args = { z = "i32(sp)", a = "hex(end)" }
		[[frame]]
		outermost = true
		internal = true`,
		words{0x2000: {0x1020, 0x1030, 24, 'g', 0x1010, 0x1020, 99, 'f', 0x1030, 0x1040, 0, 'E'}, 0x3000: {0x1030, 0xffffffff, 0, 0x1031}},
		"0x1010 f [toy] ()\n0x1030 g [toy] (z=-1, a=0x1030) at a.js:16\n0x1031 <<E>> ()",
	},
	"descriptor words and a chain of activations": {`
		carry = { act = 0x2000, hdr = "u64(act + 8)", kind = "Exit" }
		reenter = { act = "u64(act)" }
		[const]
		Exit = 0
		Script = 1
		Entry = 2
		header_size = [16, 24]
		names = { Exit = "Exit", Script = "Script" }
		[let]
		word = "u64(hdr + 8)"` + "\n" + root + `
		[[frame]]
		when = "kind == Entry"
		cfa = "hdr + 8"
		saved = { pc = -8 }
		[[frame]]
		cfa = "hdr + header_size[kind]"
		caller = { pc = "u64(hdr)", hdr = "cfa + (word >> 8)", kind = "word & 15" }
		function = "names[kind]"`,
		words{
			0x2000: {0x2010, 0x3000, 0, 0x3040},
			0x3000: {0x1020, 8<<8 | 1, 0, 0x1030, 2, 0, 0x1f10, 0x1040, 0x1050, 2, 0x1e00},
		},
		"0x1010 Exit [toy] ()\n0x1020 Script [toy] ()\n0x1030 ?? [toy] ()\n0x1f10 native ()\n" +
			"0x1040 Exit [toy] ()\n0x1050 ?? [toy] ()\n0x1e00 ?? [toy] ()",
	},
	"recursion on a second stack": {
		root + "[[frame]]\ncfa = 'sp'\nsecond_cfa = 'r15'\ncaller = { pc = 'u64(r15)', r15 = 'r15 - 8' }",
		words{0x20f0: {0x1e00, 0x1020, 0x1020}},
		"0x1010 ?? [toy] ()\n0x1020 ?? [toy] ()\n0x1020 ?? [toy] ()\n0x1e00 ?? [toy] ()",
	},
	"named codes": {
		"[[code]]\nname = 'stubs'\nrange = [0x1020, 0x1030]\n[[code]]\nanonymous = true\nwhen = 'pc < 0x1800'\nstart = 'pc & ~0xff'\n" +
			"[[frame]]\ncode = 'stubs'\ncfa = 'sp + 16'\nsaved = { pc = -8 }\n" + pop + "kind = 'str(offset)'",
		words{0x3000: {0x1021, 0, 0x1900}},
		"0x1010 ?? [16] ()\n0x1021 ?? [toy] ()\nnothing describes the generated code at 0x1900",
	},
	"a failed display loses one field": {
		"[[frame]]\noutermost = true\nfunction = 'cstring(1)'\nfile = \"'a.js'\"\nline = 7\nargs = { a = 'rax', b = 2 }", nil,
		"0x1010 ?? [toy, function unknown] (a=<unknown>, b=2) at a.js:7",
	},
	"a register that is not kept is unknown": {
		"[[frame]]\ncfa = 'fp + 16'\nsaved = { pc = -8 }", words{0x3018: {0x1020}},
		"0x1010 ?? [toy] ()\n0x1020 ?? [toy] ()\ntoy.toml:2: cfa = fp + 16: fp is unknown in this frame",
	},
	"no rule": {root, nil, "0x1010 ?? [toy] ()\ntoy.toml: no [[frame]] rule matches the frame at 0x1010"},
	"wild read": {
		"[let]\nsize = 'u64(8)'\n[[frame]]\ncfa = 'sp + size'\nsaved = { pc = -8 }", nil,
		"0x1010 ?? [toy] ()\ntoy.toml:2: size = u64(8): cannot read 0x8: not mapped",
	},
	"falling cfa": {
		"[[frame]]\ncfa = 'sp - 8'\nsaved = { pc = -8 }", nil,
		"0x1010 ?? [toy] ()\ntoy.toml:2: cfa = sp - 8 gives 0x2ff8, which is below sp, 0x3000",
	},
	"endless without reads": {
		"[[frame]]\ncfa = 'sp + 8'\ncaller = { pc = 'pc' }", nil,
		"0x1010 ?? [toy] ()\ntoy.toml:1: the rule loops: the caller gets the frame's own pc, whatever is on the stack",
	},
	"off the end of the stack": {
		"[[frame]]\ncfa = 'sp + 0x900'\ncaller = { pc = 'pc ^ 1' }", nil,
		"0x1010 ?? [toy] ()\n0x1011 ?? [toy] ()\ntoy.toml:2: cfa = sp + 0x900 gives 0x4200, which cannot be read",
	},
}

func TestWalks(t *testing.T) {
	for name, c := range walks {
		t.Run(name, func(t *testing.T) {
			asSaved := "\ufeff" + strings.ReplaceAll(c.descriptor, "\n", "\r\n") + "\r\n\r\n"
			for _, text := range []string{c.descriptor, asSaved} {
				if diff := cmp.Diff(c.want, backtrace(parse(t, text), c.memory)); diff != "" {
					t.Error(diff)
				}
			}
		})
	}
}

func TestRegistersAreRightOrUnknown(t *testing.T) {
	d := parse(t, "[[frame]]\ncfa = 'sp + 8'\nkeep = ['callee-saved']\nsaved = { pc = -8, fp = -12288 }\ncaller = { rax = 'r15 + 1' }")
	walk := start(attach(d, words{0x3000: {0x1020}}))
	walk.Next()
	got := map[string]target.Addr{}
	for reg := range walk.Caller().Regs.Known().All() {
		got[target.AMD64.Names[reg]], _ = walk.Caller().Regs.Get(reg)
	}
	if diff := cmp.Diff(map[string]target.Addr{"rip": 0x1020, "rsp": 0x3008, "r15": 0x2100, "rax": 0x2101}, got); diff != "" {
		t.Error(diff)
	}
}

func TestExplain(t *testing.T) {
	walk := start(attach(parse(t, "carry = { n = 3 }\n"+root+pop+"line = 'u8(n)'"), words{0x3000: {0x1020}}))
	walk.Trace = new(unwind.Trace)
	walk.Next()
	want := []string{
		"described by toy.toml",
		"  interrupted is 1",
		"the walk enters the described code",
		"  line 1: n = 3 -> 3",
		"  line 3: when = pc == 0x1e00 -> 0",
		"the rule at toy.toml:5 matches",
		"  line 6: cfa = sp + 8 -> 0x3008",
		"  line 7: pc = -8 -> -8",
		"  line 8: line = u8(n) -> failed: cannot read 0x3: not mapped",
	}
	if diff := cmp.Diff(want, walk.Trace.Notes); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsOfCodeAreReported(t *testing.T) {
	const list = "range = [0x1000, 0x1100]\nrows = { next = 'u64(row)', at = "
	for code, want := range map[string]struct {
		owned bool
		fault string
	}{
		list + "0x2008 }":  {true, ""},
		list + "0x2000 }":  {true, "toy.toml:3: the list loops at 0x2008"},
		list + "0x2018 }":  {true, "toy.toml:3: next = u64(row): cannot read 0x5: not mapped"},
		"symbol = 'arena'": {false, `toy.toml:2: no loaded file has the symbol "arena"`},
		"range = [0x1000, 0x1100]\nrows = { at = 0, stride = 0, count = 5_000_000 }": {
			false, "toy.toml:3: count is 5000000, past the limit of 4194304 rows",
		},
	} {
		_, runtime := attach(parse(t, "[code]\n"+code+"\n"+pop), words{0x2000: {0x2008, 0x2010, 0x2008, 5}})
		if owned, fault := runtime.(unwind.Unwinder).Owns(0x1010), runtime.Info().Unsupported; owned != want.owned || fault != want.fault {
			t.Errorf("%s: owned is %v with %q, want %v", code, owned, fault, want)
		}
	}
}

func TestShadowRecordsGoToTheirFrames(t *testing.T) {
	d := parse(t, "[shadow]\nrows = { at = 0x3020, next = 'u64(row)' }\nline = 'u64(row + 8)'\nwhen = 'u64(row + 8)'")
	space, runtime := attach(d, words{0x3010: {0x3030, 2, 0x3010, 1, 0x3040, 0, 0, 3}})
	if runtime.(unwind.Unwinder).Owns(0x1010) {
		t.Error("a shadow stack owns code")
	}
	for _, c := range []struct {
		frame unwind.Frame
		lines []int
	}{
		{unwind.Frame{SP: 0x3000, CFA: 0x3010}, nil},
		{unwind.Frame{SP: 0x3010, CFA: 0x3040}, []int{1, 2}},
		{unwind.Frame{SP: 0x3040, CFA: 0x3080}, []int{3}},
		{unwind.Frame{SP: 0x3038, CFA: 0x3040, Interrupted: true}, []int{1, 2}},
		{unwind.Frame{SP: 0x3040}, nil},
	} {
		var lines []int
		for _, call := range walker(space, runtime).Merge(unwind.Thread{}).Calls(&c.frame) {
			if call.IsScript() {
				lines = append(lines, call.Line)
			}
		}
		if !cmp.Equal(lines, c.lines) {
			t.Errorf("from %v to %v: lines %v, want %v", c.frame.SP, c.frame.CFA, lines, c.lines)
		}
	}
}
