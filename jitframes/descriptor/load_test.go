package descriptor

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/unwind"
)

var faults = map[string]string{
	"":                                           "1: there is no [[frame]] rule",
	"novel = 1\nformat = 2":                      "2: format 2 needs a newer jitbt; this one reads format 1",
	"format = '1'":                               `1: "format" must be a whole number`,
	"\n[[frame]\n":                               "2: not valid TOML",
	pop + "cfa = 1":                              "4: not valid TOML",
	"a = []\n[a.b]":                              "2: not valid TOML",
	"[[frame]]\ncfa = fp + 16":                   `2: not valid TOML: expected keyword "false"; an expression goes in double quotes`,
	"[[Frame]]":                                  `1: unknown key "Frame" in the descriptor; did you mean "frame"?`,
	pop + "fucntion = 'f'":                       `4: unknown key "fucntion" in frame; did you mean "function"?`,
	pop + "carry = { a = 1 }":                    "4: unknown key \"carry\" in frame; it belongs at the top",
	pop + "when = 'ofset'":                       `4: when: column 1 of the expression: unknown name "ofset"; did you mean "offset"?`,
	pop + "when = 'cfa'":                         `4: when cannot use "cfa": there is no cfa yet`,
	pop + "line = 'u8(row)'":                     `4: line cannot use "row": there is no row here`,
	pop + "kind = 'Exit'":                        `4: kind: column 1 of the expression: unknown name "Exit" (fixed text needs its own quotes: "'Exit'")`,
	pop + "function = 'sp'":                      "4: function must give text",
	pop + "line = 1.5":                           `4: "line" must be an expression in quotes`,
	pop + "keep = [\n'RBX']":                     `5: "RBX" is not a register; did you mean "rbx"?`,
	pop + "caller.rip = 1":                       "4: the caller's rip is given twice",
	pop + "code = 'stubs'":                       `4: no code has the name "stubs"`,
	"\n[[frame]]\ncfa = 'sp'":                    "2: frame needs the caller's pc",
	"[[frame]]\nsaved.pc = -8":                   `1: frame needs "cfa"`,
	"[code]\n" + pop:                             "1: code needs exactly one of",
	"code.range = [1]":                           "1: range must be [START, END]",
	"code.range = ['sp', 1]":                     `1: range cannot use "sp"`,
	"code.rows = { at = 1 }":                     `1: rows needs "count" and "stride"`,
	"const.sp = 1":                               `1: the name "sp" is already taken`,
	"const.t = { Exit = 1 }":                     `1: "Exit" is neither a number nor a constant`,
	"let.a = 'a + 1'":                            `1: a: column 1 of the expression: unknown name "a"`,
	"carry = { a = 'b', b = 1 }":                 "1: a may use only the carried words before it",
	"arch = 'aarch64'":                           `1: arch must be "x86-64" or "arm64", or a list of these`,
	pop + "arch = []":                            `4: arch must be`,
	pop + "keep = ['x19', 'x2O']":                `4: "x2O" is not a register; did you mean`,
	pop + "keep = ['x19', 'rbx']":                `4: "rbx" is not a register`,
	"arch = 'arm64'\n" + pop + "when = 'rbx'":    `5: when: column 1 of the expression: unknown name "rbx"`,
	pop + pop + "arch = 'arm64'\nkeep = ['x31']": `8: "x31" is not a register`,
	"carry.hdr = 1\nreenter.hd=1":                `2: "hd" is not a word of carry; did you mean "hdr"?`,
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	for text, want := range faults {
		if _, err := Parse("toy.toml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), "toy.toml:"+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesThatAreNoDescriptors(t *testing.T) {
	if _, err := Load("/dev/zero"); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("an endless file: %v", err)
	}
	if _, err := Parse("toy.toml", []byte(strings.Repeat(pop, limits.DescriptorKeys))); err == nil || !strings.Contains(err.Error(), "limit of 20000 keys") {
		t.Errorf("too many keys: %v", err)
	}
	if _, err := Parse("toy.toml", []byte("\xff\xfe[\x00")); err == nil || !strings.Contains(err.Error(), "not UTF-8") {
		t.Errorf("UTF-16: %v", err)
	}
}

var placed = regexp.MustCompile(`^toy\.toml:(\d+:)? \S`)

// checkAnyText fails unless text is refused with its place, or can be put to use.
func checkAnyText(t rapid.TB, text string, memory words) {
	d, err := Parse("toy.toml", []byte(text))
	if err != nil {
		if !placed.MatchString(err.Error()) {
			t.Fatalf("a fault without a place: %v", err)
		}
		return
	}
	space, runtime := attach(d, memory)
	walk := start(space, runtime)
	walk.Trace = new(unwind.Trace)
	for n := 0; n < 100 && walk.Next(); n++ {
		frame := walk.Frame()
		if frame.Runtime != nil && len(unwind.ReadScopes(space.Mem, frame.Calls(space.Mem))) != 1 {
			t.Fatalf("the frame at %v has no call", frame.PC)
		}
		unwind.ReadScopes(space.Mem, walker(space, runtime).Merge(unwind.Thread{}).Calls(frame))
	}
}

func TestShuffledLinesDoNoHarm(t *testing.T) {
	var samples, lines []string
	for name, c := range walks {
		samples, lines = append(samples, name), append(lines, strings.Split(c.descriptor, "\n")...)
	}
	slices.Sort(samples)
	slices.Sort(lines)
	rapid.Check(t, func(t *rapid.T) {
		sample := walks[rapid.SampledFrom(samples).Draw(t, "sample")]
		text := strings.Split(sample.descriptor, "\n")
		text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom(lines).Draw(t, "line")
		checkAnyText(t, strings.Join(text, "\n"), sample.memory)
	})
}

func FuzzDescriptor(f *testing.F) {
	for _, c := range walks {
		f.Add(c.descriptor)
	}
	for text := range faults {
		f.Add(text)
	}
	f.Add("[shadow]\nrows = { at = 0x3000, next = 'u64(row)' }\nrange = [0, 0x2000]\nline = 'row'")
	f.Fuzz(func(t *testing.T, text string) {
		checkAnyText(t, text, words{0x3000: {0x1020, 0x3020, 0x3030, 0x1030}})
	})
}
