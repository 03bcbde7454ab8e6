package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/jitbt/jitbt/internal/compiled"
)

// inC has expressions of the library's, and what the helper takes them to be.
var inC = map[string]any{
	"sizeof(request)": unsafe.Sizeof(request{}), "offsetof(request, regs)": unsafe.Offsetof(request{}.regs),
	"offsetof(request, user)": unsafe.Offsetof(request{}.user), "offsetof(request, vdso)": unsafe.Offsetof(request{}.vdso),
	"sizeof(message_head)": unsafe.Sizeof(messageHead{}), "sizeof(instruction)": unsafe.Sizeof(instruction{}),
	"sizeof(frame_rule)": unsafe.Sizeof(frameRule{}), "offsetof(frame_rule, cfa)": unsafe.Offsetof(frameRule{}.cfa),
	"sizeof(learned_site)": unsafe.Sizeof(learnedSite{}), "offsetof(learned_site, site.rule)": unsafe.Offsetof(learnedSite{}.rule),
	"sizeof(prepared_region)": unsafe.Sizeof(region{}), "offsetof(prepared_region, row_count)": unsafe.Offsetof(region{}.rowCount),
	"sizeof(prepared_row)": unsafe.Sizeof(row{}),
	"sizeof(jitbt_call)":   unsafe.Sizeof(listedCall{}), "offsetof(jitbt_call, note)": unsafe.Offsetof(listedCall{}.note),

	"ASK_CAPTURE": askCapture, "ASK_PREPARE": askPrepare, "ASK_RESOLVE": askResolve, "ASK_DESCRIBE": askDescribe,
	"ASK_CHECK_DESCRIPTOR": askCheckDescriptor,

	"WANT_MEMORY": wantMemory, "WANT_FILE": wantFile, "WANT_GUARD_KIND": wantGuardKind, "SAY_ALIVE": sayAlive,
	"SAY_RULE": sayRule, "SAY_SITES": saySites, "SAY_ANSWER": sayAnswer, "SAY_DATA": sayData, "SAY_TABLE": sayTable,
	"SAY_LAYER": sayLayer, "SAY_KEEP_LAYER": sayKeepLayer, "SAY_DONE": sayDone,
	"MESSAGE_MARK": messageMark, "MAX_BODY": maxBody, "HELPER_SOCKET": helperSocket, "HELPER_IMAGE": helperImage,

	"REG_FP": regFP, "REG_SP": regSP, "REG_PC": regPC, "REG_CFA": regCFA, "MAX_RULES": maxRules,
	"RULE_STEP": ruleStep, "RULE_SIGNAL": ruleSignal, "RULE_OUTERMOST": ruleOutermost, "RULE_PROGRAM": ruleProgram,
	"GUARD_NONE": guardNone, "GUARD_LIBRARY": guardLibrary, "GUARD_CODE": guardCode, "GUARD_GENERATED": guardGenerated,
	"BRIEF_FP_WORDS": briefFPWords, "BRIEF_FROM_FP": briefFromFP, "BRIEF_OUTERMOST": briefOutermost,
	"BRIEF_GAP_SHIFT": briefGapShift, "BRIEF_GAP_WORDS": briefGapWords, "BRIEF_SIZE_SHIFT": briefSizeShift,

	"MAX_CARRIED": compiled.MaxCarried, "CARRIED_FOR_FRAME": compiled.CarriedForFrame,
	"CARRIED_NOTHING": compiled.CarriedNothing, "CARRIED_EARLIER": compiled.CarriedEarlier,
	"OP_FAIL": compiled.OpFail, "OP_CONSTANT": compiled.OpConstant, "OP_OFFSET": compiled.OpOffset,
	"OP_INTERRUPTED": compiled.OpInterrupted, "OP_GET": compiled.OpGet, "OP_SET": compiled.OpSet,
	"OP_GET_CARRIED": compiled.OpGetCarried, "OP_SET_CARRIED": compiled.OpSetCarried, "OP_ENTER": compiled.OpEnter,
	"OP_LOAD": compiled.OpLoad, "OP_SKIP": compiled.OpSkip, "OP_SKIP_IF_ZERO": compiled.OpSkipIfZero,
	"OP_KEEP": compiled.OpKeep, "OP_CALLED": compiled.OpCalled, "OP_OUTERMOST": compiled.OpOutermost,
	"OP_ADD": compiled.OpAdd, "OP_SUBTRACT": compiled.OpSubtract, "OP_MULTIPLY": compiled.OpMultiply,
	"OP_DIVIDE": compiled.OpDivide, "OP_MODULO": compiled.OpModulo, "OP_AND": compiled.OpAnd, "OP_OR": compiled.OpOr,
	"OP_XOR": compiled.OpXor, "OP_SHIFT_LEFT": compiled.OpShiftLeft, "OP_SHIFT_RIGHT": compiled.OpShiftRight,
	"OP_SHIFT_RIGHT_SIGNED": compiled.OpShiftRightSigned, "OP_EQUAL": compiled.OpEqual, "OP_LESS": compiled.OpLess,
}

func TestLibraryAgrees(t *testing.T) {
	var checks strings.Builder
	check := func(expression string, value any) {
		fmt.Fprintf(&checks, "if (%s != %#xu) failed = puts(%[1]q);\n", expression, value)
	}
	for expression, value := range inC {
		check(expression, value)
	}
	const text = "Forty bytes, with none of them in order."
	for size := range len(text) + 1 {
		check(fmt.Sprintf("witness_digest(%q, %d)", text, size), witnessDigest([]byte(text[:size])))
	}
	program := filepath.Join(t.TempDir(), "check")
	compile := exec.Command("cc", "-D_GNU_SOURCE", "-I..", "-o", program, "../rule_guard.c", "../stack.c", "../load_serial.c", "-xc", "-")
	compile.Stdin = strings.NewReader(`#include <stdio.h>
		#include "jitbt.h"
		#include "protocol.h"
		int main(void) { int failed = 0; ` + checks.String() + ` return failed != 0; }`)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if output, err := exec.Command(program).CombinedOutput(); err != nil {
		t.Errorf("the library and the helper disagree (%v) on:\n%s", err, output)
	}
}
