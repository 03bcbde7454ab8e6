package machine

import (
	"slices"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

const flowStart = target.PageSize

func flowOf(code []byte, roots ...target.Addr) *Flow {
	mem := target.NewMemory(func(p []byte, at target.Addr) error {
		if clear(p); at == flowStart {
			copy(p, code)
		}
		return nil
	})
	return For(target.AMD64, mem).ReadFlow(flowStart, flowStart+target.Addr(len(code)), roots)
}

func TestFlow(t *testing.T) {
	flow := flowOf([]byte(""+
		"\x90"+ // 0: nop
		"\x85\xc0"+ // 1: test eax, eax, marked
		"\x74\x05"+ // 3: je 10
		"\xe8\x00\x10\x00\x00"+ // 5: call, marked
		"\x8b\xc1"+ // 10: mov eax, ecx
		"\x72\x01"+ // 12: jb 15, marked
		"\xc3"+ // 14: ret
		"\x50"+ // 15: push rax
		"\xeb\xfc"+ // 16: jmp 14
		"\x90"+ // 18: nop, a handler
		"\xc3"+ // 19: ret
		"\x90"), // 20: nop, never reached
		flowStart+18)
	isMarked := func(pc target.Addr) bool { return slices.Contains([]target.Addr{1, 5, 12}, pc-flowStart) }
	for offset, want := range map[target.Addr][]target.Addr{
		0: nil, 1: {1}, 3: {1}, 5: {5}, 9: {5}, 10: {1, 5}, 14: {12}, 16: {12}, 19: nil, 20: nil, 99: nil,
	} {
		var got []target.Addr
		for _, mark := range flow.LastMarks(flowStart+offset, isMarked) {
			got = append(got, mark-flowStart)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("at %d: got %d, want %d", offset, got, want)
		}
	}
}

func TestFlowCountsSwitches(t *testing.T) {
	flow := flowOf([]byte("" +
		"\x73\x02" + // 0: jae 4, marked
		"\xff\xe0" + // 2: jmp rax, marked
		"\xc3")) // 4: ret
	if got := flow.LastMarks(flowStart+4, func(pc target.Addr) bool { return pc < flowStart+4 }); len(got) != 2 {
		t.Errorf("got %v, want both jumps", got)
	}
}

func FuzzFlow(f *testing.F) {
	f.Add([]byte("\x74\x01\x90\xeb\xfb"), uint8(2))
	f.Fuzz(func(t *testing.T, code []byte, offset uint8) {
		isMarked := func(pc target.Addr) bool { return pc%4 == 0 }
		if flow := flowOf(code); flow != nil {
			for _, mark := range flow.LastMarks(flowStart+target.Addr(offset), isMarked) {
				if !isMarked(mark) || mark-flowStart >= target.Addr(len(code)) {
					t.Fatalf("%v is no mark", mark)
				}
			}
		}
	})
}
