package golang

import (
	"github.com/jitbt/jitbt/internal/machine"
	"github.com/jitbt/jitbt/internal/machine/isa"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
)

// switchSymbols name the functions that call another on a different stack.
var switchSymbols = []string{
	"runtime.asmcgocall.abi0", "runtime.cgocallback.abi0", "runtime.systemstack.abi0", "runtime.mcall", "runtime.morestack.abi0",
	"runtime.switchToCrashStack0", "runtime.nanotime1.abi0", "time.now", "runtime.vgetrandom1", "racecall",
}

// switchCalls implements unwind.Detector.SwitchCalls.
func switchCalls(file *object.File) (returns []addr) {
	if !file.HasSection(buildInfoSection) || !file.HasSection(".debug_info") || file.Machine() != target.AMD64.Machine {
		return nil
	}
	text, start := file.Section(".text")
	code := machine.For(target.AMD64, target.MemoryOf(text, start))
	for _, name := range switchSymbols {
		function, _ := file.Lookup(name)
		for pc, n := function.Addr, 0; function.Contains(pc) && n < maxSwitchCode; n++ {
			in := code.Decode(pc, nil)
			if in.Control == isa.Invalid {
				break
			}
			if pc = in.Next; in.Control == isa.Call {
				returns = append(returns, pc)
			}
		}
	}
	return returns
}
