package v8

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/v8/internal/code"
	"github.com/jitbt/jitbt/jitframes/v8/internal/layout"
	"github.com/jitbt/jitbt/testsuite/skip"
)

const (
	jitBase, stackBase addr = 0x100_0000, 0x200_0000
	// Any odd words do as a context and a function, as no heap is read.
	context, closure addr = 0x7001, 0x8001

	// Places in jitCode.
	pushesFP, setsFP, pushesContext, inBody, called = jitBase, jitBase + 1, jitBase + 4, jitBase + 7, jitBase + 9
	popsFP, returns, callsSetup, setupCalled        = jitBase + 12, jitBase + 13, jitBase + 14, jitBase + 19
	// outer is where the caller goes on. It has the same code on the next page.
	outer = called + target.PageSize
)

// push rbp; mov rbp, rsp; push rsi; push rdi; push rax; call rbx; mov rsp, rbp; pop rbp; ret; call setup
var jitCode = []byte{0x55, 0x48, 0x89, 0xe5, 0x56, 0x57, 0x50, 0xff, 0xd3, 0x48, 0x89, 0xec, 0x5d, 0xc3, 0xe8}

// A process has testdata/builtins.s, two pages of generated code, and two of stack.
type process struct {
	path     string
	mappings []target.Mapping
	pages    map[addr][]byte
	space    *object.Space
	labels   map[string]addr
}

func (p *process) Arch() *target.Arch                     { return target.AMD64 }
func (p *process) Files(string, *target.Mapping) []string { return []string{p.path} }
func (p *process) Mappings() ([]target.Mapping, error)    { return p.mappings, nil }

func (p *process) ReadAt(into []byte, at addr) error {
	for n := 0; n < len(into); {
		here := at + addr(n)
		page := p.pages[here&^(target.PageSize-1)]
		if page == nil {
			return errors.New("unreadable")
		}
		n += copy(into[n:], page[here%target.PageSize:])
	}
	return nil
}

func (p *process) write(at addr, data []byte) {
	for i, b := range data {
		base := (at + addr(i)) &^ (target.PageSize - 1)
		if p.pages[base] == nil {
			p.pages[base] = make([]byte, target.PageSize)
		}
		p.pages[base][at+addr(i)-base] = b
	}
}

func newProcess(t *testing.T) *process {
	skip.Without(t, "gcc")
	if goruntime.GOARCH != "amd64" {
		skip.Unable(t, "gcc does not assemble x86-64")
	}
	p := &process{path: filepath.Join(t.TempDir(), "node"), pages: map[addr][]byte{}, labels: map[string]addr{}}
	if out, err := exec.Command("gcc", "-static", "-nostdlib", "-Wl,-e,0", "-o", p.path, "testdata/builtins.s").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	image, _ := os.ReadFile(p.path)
	file, err := elf.Open(p.path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for _, load := range file.Progs {
		if load.Type == elf.PT_LOAD {
			mapping := target.SegmentMapping(p.path, addr(load.Vaddr), load.Off, load.Memsz)
			mapping.Executable = load.Flags&elf.PF_X != 0
			p.mappings = append(p.mappings, mapping)
			p.write(addr(load.Vaddr), slices.Concat(image[load.Off:][:load.Filesz], make([]byte, load.Memsz-load.Filesz)))
		}
	}
	symbols, _ := file.Symbols()
	for _, symbol := range symbols {
		p.labels[symbol.Name] = addr(symbol.Value)
	}
	addresses := make([]byte, 2*wordSize)
	_ = p.ReadAt(addresses, p.labels["addresses"])
	p.write(addr(file.Section(".bss").Addr), addresses)
	p.write(jitBase, binary.LittleEndian.AppendUint32(slices.Clone(jitCode), uint32(p.labels["setup"]-setupCalled)))
	p.write(jitBase+target.PageSize, jitCode)
	p.mappings = append(p.mappings, target.Mapping{Start: jitBase, End: jitBase + 2*target.PageSize, Executable: true},
		target.Mapping{Start: stackBase, End: stackBase + 2*target.PageSize})
	return p
}

// slot is the address of a word of the stack. The first 16 end the first page.
func slot(i int) addr { return stackBase + target.PageSize + addr(i-16)*wordSize }

// callerFP is the complete script frame that has made each call.
var callerFP = slot(24)

// start puts words on the stack from slot 8, and stops with sp at the first.
func (p *process) start(t *testing.T, pc, fp addr, interrupted bool, words ...addr) *unwind.Walk {
	for at, words := range map[addr][]addr{slot(8): words, slot(22): {closure, context, 0, 0}} {
		data, _ := binary.Append(nil, binary.LittleEndian, words)
		p.write(at, data)
	}
	p.space = object.NewSpace(p)
	t.Cleanup(p.space.Close)
	r := newRuntime(unwind.Info{}, p.space, layout.New(layout.Version{}, nil), code.NewBuiltins(p.space, p.space.Module(p.labels["entry"])))
	var regs target.Registers
	for reg, value := range map[target.Reg]addr{target.RIP: pc, target.RSP: slot(8), target.RBP: fp, target.R14: 14, target.R15: setupCalled} {
		regs.Set(reg, value)
	}
	return (&unwind.Walker{Space: p.space, Unwinders: []unwind.Unwinder{r}}).Start(regs, interrupted)
}

func wantCaller(t *testing.T, walk *unwind.Walk, want map[target.Reg]addr) *frame {
	t.Helper()
	if !walk.Next() || walk.Caller() == nil {
		t.Fatalf("there is no caller: %v", walk.Err())
	}
	for reg, value := range want {
		if got, known := walk.Caller().Regs.Get(reg); !known || got != value {
			t.Errorf("the caller's %s is %v (known: %v), want %v", target.AMD64.Names[reg], got, known, value)
		}
	}
	f, _ := walk.Frame().Activation.(*frame)
	return f
}

func TestStepFindsTheCaller(t *testing.T) {
	p := newProcess(t)
	complete := []addr{1, closure, context, callerFP, outer}
	for name, c := range map[string]struct {
		pc, fp      addr
		interrupted bool
		words       []addr // up to the return address
		kind        frameKind
		unbuilt     bool
	}{
		"complete":            {called, slot(11), false, complete, scriptFrame, false},
		"stopped in the body": {inBody, slot(11), true, complete, scriptFrame, false},
		"exit":                {p.labels["exit_called"], slot(10), false, []addr{slot(8), 6, callerFP, outer}, "Exit", false},
		"before the push":     {pushesFP, callerFP, true, []addr{outer}, unknownFrame, true},
		"before fp is set":    {setsFP, callerFP, true, []addr{callerFP, outer}, unknownFrame, true},
		"before the marker":   {pushesContext, slot(8), true, []addr{callerFP, outer}, unknownFrame, true},
		"before the pop":      {popsFP, slot(8), true, []addr{callerFP, outer}, unknownFrame, true},
		"before the return":   {returns, callerFP, true, []addr{outer}, unknownFrame, true},
		"frameless builtin":   {p.labels["stub"], callerFP, true, []addr{outer}, unknownFrame, true},
		"Sparkplug's entry":   {callsSetup, callerFP, true, []addr{outer}, unknownFrame, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := wantCaller(t, p.start(t, c.pc, c.fp, c.interrupted, c.words...),
				map[target.Reg]addr{target.RIP: outer, target.RSP: slot(8 + len(c.words)), target.RBP: callerFP})
			if unbuilt := f.stop != nil && f.stop.unbuilt; f.kind != c.kind || unbuilt != c.unbuilt {
				t.Errorf("the frame is a %s one (unbuilt: %v)", f.kind, unbuilt)
			}
		})
	}
}

func TestEntryGivesCItsRegistersBack(t *testing.T) {
	p := newProcess(t)
	words := []addr{3, 15, 14, 13, 12, 0, 2, callerFP, outer}
	want := map[target.Reg]addr{
		target.RIP: outer, target.RSP: slot(17), target.RBP: callerFP, target.RBX: 3, target.R12: 12, target.R13: 13, target.R14: 14, target.R15: 15,
	}
	wantCaller(t, p.start(t, p.labels["entry_called"], slot(15), false, words...), want)

	// Half way through the pushes, the rest are still in their registers.
	want[target.RSP], want[target.R15] = slot(14), setupCalled
	delete(want, target.RBX)
	wantCaller(t, p.start(t, p.labels["entry_saving"], slot(12), true, words[3:]...), want)
}

// In the builtin that builds a Sparkplug frame, the Sparkplug function is shown, or the stack says why not.
func TestFrameSetupNeverSkipsItsCaller(t *testing.T) {
	p := newProcess(t)
	start := func() *unwind.Walk {
		return p.start(t, p.labels["setup_building"], slot(9), true, context, callerFP, outer)
	}
	walk := start()
	wantCaller(t, walk, map[target.Reg]addr{target.RIP: setupCalled, target.RSP: slot(10), target.RBP: callerFP})
	wantCaller(t, walk, map[target.Reg]addr{target.RIP: outer, target.RSP: slot(11), target.RBP: callerFP})

	for base, page := range p.pages {
		if base >= stackBase {
			continue // start would put it back
		}
		p.pages[base] = nil
		var pcs []addr
		for walk = start(); len(pcs) < 3 && walk.Next(); {
			pcs = append(pcs, walk.Frame().PC)
		}
		if want := []addr{p.labels["setup_building"], setupCalled, outer}; !slices.Equal(pcs, want[:len(pcs)]) {
			t.Errorf("without the page at %v, the frames are %v, want the first of %v", base, pcs, want)
		}
		p.pages[base] = page
	}
}

func TestStepSaysWhyItStops(t *testing.T) {
	p := newProcess(t)
	for _, fp := range []addr{slot(4), slot(10) + 4} {
		walk := p.start(t, p.labels["exit_called"], fp, false, slot(8), 6, callerFP, outer)
		if walk.Next(); walk.Caller() != nil || walk.Next() || walk.Err() == nil {
			t.Errorf("the frame pointer %v was followed", fp)
		}
	}
	// The marker is the last word of one page, and the links are on the next.
	walk := p.start(t, p.labels["exit_called"], slot(16), false, 0, 0, 0, 0, 0, 0, slot(8), 6, callerFP, outer)
	delete(p.pages, slot(16))
	if walk.Next(); walk.Next() || !errors.As(walk.Err(), new(*target.ReadError)) {
		t.Errorf("with unreadable links, the walk ends with %v", walk.Err())
	}
}
