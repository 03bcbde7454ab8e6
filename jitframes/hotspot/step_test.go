package hotspot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A program is a fake JVM with one piece of code of each kind. A list has the address of each instruction.
type program struct {
	*fakeJVM
	// run is on the lines from 10 on, and helper on those from 20 on.
	run, runBytecode, helper                                    addr
	entry, body, exit, compiled, wrapper, callStub, upcall, cpp []addr
}

// The instructions of the compiled method, which has a frame of six words.
const (
	atPush = iota
	atSub
	atCall
	atSafepoint
	atPop
	atReturn
	atDeoptHandler
)

const call, ret = "e800000000", "c3"

func newProgram() *program {
	p := &program{fakeJVM: newFakeJVM()}
	p.run, p.runBytecode = p.addMethod("run", 10, 0)
	p.helper, _ = p.addMethod("helper", 20, 0)
	p.cpp = p.assemble(fakeNative, call)
	p.addInterpreter()
	p.addCompiled()

	header, code := p.addBlob(wrapperName, 4, 6)
	read, _ := p.addMethod("read", 0, nativeFlag)
	p.set(header, "nmethod::_method", read)
	// push rbp; mov rbp, rsp; sub rsp, 32; call; leave; ret
	p.wrapper = p.assemble(code.Start, "55", "488bec", "4883ec20", call, "c9", ret)

	_, code = p.addBlob("StubRoutines (1)", 4, 0)
	p.callStub = p.assemble(code.Start, "ffd6") // call rsi
	p.static("StubRoutines::_call_stub_return_address", p.callStub[1])

	// The prologue, a store of rdi, and then those of rbx and r12 to r15 from rsp+0x70 on, whose offsets grow longer.
	_, code = p.addBlob(upcallName, 4, 0)
	p.upcall = p.assemble(code.Start, "55", "488bec", "4881eca0000000", "48893c24",
		"48895c2470", "4c89642478", "4c89ac2480000000", "4c89b42488000000", "4c89bc2490000000", call, "c9", ret)
	return p
}

func (p *program) addInterpreter() {
	const codeletSize, dispatch = 64, "41ff24da" // jmp [r10+rbx*8]
	_, code := p.addBlob(interpreterName, 8, 0)
	p.static("AbstractInterpreter::_code", p.words(code.Start, 3*codeletSize))
	codelet := func(description string, instructions ...string) []addr {
		at := code.Start
		code.Start += codeletSize
		p.put(at, codeletSize, p.text(description))
		return p.assemble(at+2*wordSize, instructions...)
	}
	// push rbp; mov rbp, rsp; push r13; push 0; push rbx; and five more slots
	p.entry = codelet("method entry point (kind = zerolocals)", "55", "488bec", "4155", "6a00", "53", "6a006a006a006a006a00", dispatch)
	// call; mov r13, [rbp-64]; inc r13
	p.body = codelet("invokestatic", call, "4c8b6dc0", "49ffc5", dispatch)
	// mov rbx, [rbp-8]; leave; pop r13; mov rsp, rbx; jmp r13
	p.exit = codelet("return", "488b5df8", "c9", "415d", "488be3", "41ffe5")
}

// addCompiled compiles run. At its call it is at bytecode 2, and in helper at bytecode 3.
func (p *program) addCompiled() {
	header, code := p.addBlob(compiledName, 4, 6)
	// push rbp; sub rsp, 32; call; add rsp, 32; pop rbp; ret; and the handler
	p.compiled = p.assemble(code.Start, "55", "4883ec20", call, "4883c420", "5d", ret, call)
	safepoint := p.compiled[atSafepoint] - code.Start
	pcDescs := p.words(safepoint, 4)
	for field, value := range map[string]addr{
		"CodeBlob::_frame_complete_offset": p.compiled[atCall] - code.Start,
		"CodeBlob::_oop_maps":              p.words(1, safepoint),
		"nmethod::_method":                 p.run,
		"nmethod::_comp_level":             3,
		"nmethod::_entry_bci":              ^addr(0),
		"nmethod::_stub_offset":            code.End - header,
		"nmethod::_deopt_handler_offset":   p.compiled[atDeoptHandler] - header,
		"nmethod::_orig_pc_offset":         2 * wordSize,
		"nmethod::_scopes_pcs_offset":      pcDescs - header,
		"nmethod::_dependencies_offset":    pcDescs + 2*wordSize - header,
		"nmethod::_scopes_data_begin":      p.text("\x00" + "\x00\x01\x03" + "\x01\x02\x04"),
		"nmethod::_metadata_offset":        p.words(p.run, p.helper) - header,
	} {
		p.set(header, field, value)
	}
}

type registers = map[target.Reg]addr

// Every frame under test has its record at the same place.
const (
	record   = fakeStack + 0x400
	callerSP = record + 2*wordSize
	callerFP = fakeStack + 0x800
	// senderSP is the sp of an interpreted frame's caller, above two locals.
	senderSP = callerSP + 2*wordSize
	// junk is in fp where that is an ordinary register.
	junk = 0x1235
)

// A stop is one frame, and what a step must make of it.
type stop struct {
	pc, sp, fp  addr
	regs        registers
	interrupted bool
	// stack has words besides the record. unreadable is the address of one word.
	stack      map[addr]addr
	unreadable addr

	calls string
	// caller has its sp, and each register other than pc and fp that must be known. It is nil if there must be an error.
	caller registers
	err    string
}

func (p *program) check(t *testing.T, returnAddress addr, stops map[string]stop) {
	for name, s := range stops {
		t.Run(name, func(t *testing.T) {
			p.write(fakeStack, strings.Repeat("\x00", target.PageSize))
			p.put(record, callerFP, returnAddress)
			for at, word := range s.stack {
				p.put(at, word)
			}
			p.unreadable = span{Start: s.unreadable, End: s.unreadable + wordSize}
			r := p.runtime()
			walk := (&unwind.Walker{Space: r.space, Unwinders: []unwind.Unwinder{r}}).Start(registersOf(s.pc, s.sp, s.fp, s.regs), s.interrupted)
			walk.Next()
			var calls []string
			for _, call := range walk.Frame().Calls(r.mem) {
				calls = append(calls, strings.ReplaceAll(report.Describe(&call), "app.Main.", ""))
			}
			if got := strings.Join(calls, "; "); got != s.calls {
				t.Errorf("the calls are\n%s, not\n%s", got, s.calls)
			}
			if err := walk.Err(); err != nil || s.caller == nil {
				if s.caller != nil || !strings.Contains(fmt.Sprint(err), s.err) {
					t.Errorf("the step ends with %v, not %q", err, s.err)
				}
				return
			}
			got, want := walk.Caller().Regs, registersOf(returnAddress, 0, callerFP, s.caller)
			for reg := range (got.Known() | want.Known()).All() {
				value, known := got.Get(reg)
				if wanted, isWanted := want.Get(reg); value != wanted || known != isWanted {
					t.Errorf("the caller's %s is %v (known: %v), not %v (%v)", target.AMD64.Names[reg], value, known, wanted, isWanted)
				}
			}
		})
	}
}

func registersOf(pc, sp, fp addr, others registers) (regs target.Registers) {
	regs.Set(target.RIP, pc)
	regs.Set(target.RSP, sp)
	regs.Set(target.RBP, fp)
	for reg, value := range others {
		regs.Set(reg, value)
	}
	return regs
}

func unreadableAt(at addr) string { return fmt.Sprintf("cannot read %v: not there", at) }

func TestStepOverInterpretedFrames(t *testing.T) {
	p := newProgram()
	const sp, unknown = record - 80, "?? [interpreted, method unknown] ()"
	slots := map[addr]addr{record - 8: senderSP, record - 24: p.run, record - 64: p.runBytecode + 1}
	atBytecode5, caller := registers{target.RBX: 0, target.R13: p.runBytecode + 5}, registers{target.RSP: senderSP}
	p.check(t, p.compiled[atSafepoint], map[string]stop{
		"at a call": {pc: p.body[1], sp: sp, fp: record, stack: slots, calls: "run [interpreted] () at Main.java:11", caller: caller},
		"the register is newer than the slot": {pc: p.body[2], sp: sp, fp: record, regs: atBytecode5, interrupted: true, stack: slots,
			calls: "run [interpreted] () at Main.java:15", caller: caller},
		"the register is about to be reloaded": {pc: p.body[1], sp: sp, fp: record, regs: atBytecode5, interrupted: true, stack: slots,
			calls: "run [interpreted] () at Main.java:11", caller: caller},
		"a bytecode pointer outside the method": {pc: p.body[1], sp: sp, fp: record, stack: map[addr]addr{record - 8: senderSP, record - 24: p.run},
			calls: "run [interpreted, line unknown] () at Main.java", caller: caller},
		"fp below sp":          {pc: p.body[1], sp: sp, fp: sp - 8, stack: slots, calls: unknown, err: "has no frame pointer"},
		"fp not aligned":       {pc: p.body[1], sp: sp, fp: record + 4, stack: slots, calls: unknown, err: "has no frame pointer"},
		"an unreadable slot":   {pc: p.body[1], sp: sp, fp: record, stack: slots, unreadable: record - 24, calls: unknown, err: unreadableAt(record - 24)},
		"an unreadable record": {pc: p.body[1], sp: sp, fp: record, stack: slots, unreadable: record, calls: "run [interpreted] () at Main.java:11", err: unreadableAt(record)},
		"an unreadable method": {pc: p.body[1], sp: sp, fp: record, stack: slots, unreadable: p.run,
			calls: "?? [interpreted, method unknown: " + unreadableAt(p.run) + "] ()", caller: caller},
		"unreadable lines": {pc: p.body[1], sp: sp, fp: record, stack: slots, unreadable: p.runBytecode + 8,
			calls: "run [interpreted, source partly unknown: " + unreadableAt(p.runBytecode+8) + "] () at Main.java", caller: caller},
	})
}

func TestStepInTheInterpretersPrologueAndEpilogue(t *testing.T) {
	p := newProgram()
	returnAddress, caller := p.compiled[atSafepoint], registers{target.RSP: senderSP}
	// An earlier call has left its method in the slot.
	stale := map[addr]addr{record - 8: senderSP, record - 24: p.helper}
	entering := func(instruction int, sp, fp addr) stop {
		return stop{pc: p.entry[instruction], sp: sp, fp: fp, regs: registers{target.RBX: p.run, target.R13: senderSP}, interrupted: true, stack: stale,
			calls: "run [interpreted] () at Main.java:10", caller: caller}
	}
	leaving := func(instruction int, sp, r13 addr) stop {
		return stop{pc: p.exit[instruction], sp: sp, fp: callerFP, regs: registers{target.RBX: senderSP, target.R13: r13}, interrupted: true, stack: stale,
			calls: "<<Interpreter>> ()", caller: caller}
	}
	codelet := p.entry[0] - 2*wordSize
	p.check(t, returnAddress, map[string]stop{
		"before fp is saved":    entering(0, record+8, callerFP),
		"before fp is set":      entering(1, record, callerFP),
		"before any slot":       entering(2, record, record),
		"before the method":     entering(4, record-16, record),
		"after leave":           leaving(2, record+8, junk),
		"after the pop":         leaving(3, callerSP, returnAddress),
		"at the jump to return": leaving(4, senderSP, returnAddress),
		"unreadable codelets": {pc: p.entry[4], sp: record - 16, fp: record, interrupted: true, stack: stale, unreadable: codelet,
			calls: "?? [interpreted, method unknown] ()", err: unreadableAt(codelet)},
	})
}

func TestStepOverCompiledFrames(t *testing.T) {
	p := newProgram()
	const (
		sp      = record - 32
		inlined = "helper [c1, inlined] () at Main.java:23; run [c1] () at Main.java:12"
		entered = "run [c1] () at Main.java:10"
		between = "run [c1, line and inlined calls unknown] () at Main.java"
	)
	caller := registers{target.RSP: callerSP}
	interrupted := func(instruction int, sp, fp addr, calls string) stop {
		return stop{pc: p.compiled[instruction], sp: sp, fp: fp, interrupted: true, calls: calls, caller: caller}
	}
	p.check(t, p.body[1], map[string]stop{
		"at a safepoint":       {pc: p.compiled[atSafepoint], sp: sp, fp: junk, calls: inlined, caller: caller},
		"before fp is saved":   interrupted(atPush, record+8, callerFP, entered),
		"before sp is lowered": interrupted(atSub, record, callerFP, entered),
		"about to call":        interrupted(atCall, sp, junk, inlined),
		"just after the call":  interrupted(atSafepoint, sp, junk, between),
		"before fp is loaded":  interrupted(atPop, record, junk, between),
		"about to return":      interrupted(atReturn, record+8, callerFP, between),
		"deoptimised": {pc: p.compiled[atDeoptHandler], sp: sp, fp: junk, stack: map[addr]addr{sp + 16: p.compiled[atSafepoint]},
			calls: inlined, caller: caller},
		"deoptimised, with no true pc": {pc: p.compiled[atDeoptHandler], sp: sp, fp: junk, calls: between, caller: caller},
		"an unreadable return address": {pc: p.compiled[atSafepoint], sp: sp, fp: junk, unreadable: record + 8, calls: inlined, err: unreadableAt(record + 8)},
		"a return address in data":     {pc: p.compiled[atSafepoint], sp: sp, fp: junk, stack: map[addr]addr{record + 8: fakeData + 8}, calls: inlined, err: "is not code"},
		"a pc in no blob":              {pc: fakeEnd - 8, sp: sp, fp: junk, calls: "<<unknown code>> ()", err: "has no code at"},
	})
}

func TestStepOverJNIWrappers(t *testing.T) {
	p := newProgram()
	wrapper := func(instruction int, sp, fp addr, interrupted bool) stop {
		return stop{pc: p.wrapper[instruction], sp: sp, fp: fp, interrupted: interrupted,
			calls: "read [native] () at Main.java", caller: registers{target.RSP: callerSP}}
	}
	p.check(t, p.compiled[atSafepoint], map[string]stop{
		"at its call":           wrapper(4, record-32, record, false),
		"with arguments pushed": wrapper(4, record-80, record, false),
		"before fp is saved":    wrapper(0, record+8, callerFP, true),
		"before sp is lowered":  wrapper(2, record, record, true),
		"about to return":       wrapper(5, record+8, callerFP, true),
	})
}

func TestStepFromJavaBackToC(t *testing.T) {
	p := newProgram()
	const sp, callStub, upcall = record - 0xa0, "<<call stub>> ()", "<<upcall>> ()"
	ofC := registers{target.RBX: 3, target.R12: 12, target.R13: 13, target.R14: 14, target.R15: 15}
	caller := registers{target.RSP: callerSP, target.RBX: 3, target.R12: 12, target.R13: 13, target.R14: 14, target.R15: 15}
	inCallStub := map[addr]addr{record - 56: 3, record - 64: 12, record - 72: 13, record - 80: 14, record - 88: 15}
	inUpcall := map[addr]addr{sp + 0x70: 3, sp + 0x78: 12, sp + 0x80: 13, sp + 0x88: 14, sp + 0x90: 15}
	p.check(t, p.cpp[1], map[string]stop{
		"call stub": {pc: p.callStub[1], sp: sp, fp: record, stack: inCallStub, calls: callStub, caller: caller},
		"call stub with an unreadable register": {pc: p.callStub[1], sp: sp, fp: record, stack: inCallStub, unreadable: record - 56,
			calls: callStub, caller: registers{target.RSP: callerSP, target.R12: 12, target.R13: 13, target.R14: 14, target.R15: 15}},
		"call stub with a bad fp":   {pc: p.callStub[1], sp: sp, fp: junk, calls: callStub, err: "has no frame pointer"},
		"upcall":                    {pc: p.upcall[10], sp: sp, fp: record, stack: inUpcall, calls: upcall, caller: caller},
		"upcall before fp is saved": {pc: p.upcall[0], sp: record + 8, fp: callerFP, regs: ofC, interrupted: true, calls: upcall, caller: caller},
		"upcall before fp is set":   {pc: p.upcall[1], sp: record, fp: callerFP, regs: ofC, interrupted: true, calls: upcall, caller: caller},
		"upcall between its saves": {pc: p.upcall[5], sp: sp, fp: record, regs: ofC, interrupted: true, stack: map[addr]addr{sp + 0x70: 3},
			calls: upcall, caller: caller},
		"upcall about to return": {pc: p.upcall[11], sp: record + 8, fp: callerFP, regs: ofC, interrupted: true, calls: upcall, caller: caller},
	})
}

func TestAMissingFieldStopsOnlyTheFramesThatNeedIt(t *testing.T) {
	p := newProgram()
	delete(p.tables.Entries, "CodeBlob::_frame_size")
	p.check(t, p.callStub[1], map[string]stop{
		"compiled": {pc: p.compiled[atSafepoint], sp: record - 32, fp: junk, calls: "<<unknown code>> ()", err: "lacks CodeBlob::_frame_size"},
		"interpreted": {pc: p.body[1], sp: record - 80, fp: record, stack: map[addr]addr{record - 8: senderSP, record - 24: p.run, record - 64: p.runBytecode},
			calls: "run [interpreted] () at Main.java:10", caller: registers{target.RSP: senderSP}},
	})
}
