package live

import "github.com/jitbt/jitbt/internal/target"

const resultRegister = target.X0

var argumentRegisters = [6]target.Reg{0, 1, 2, 3, 4, 5}

var (
	olderRestarted []int
	olderCallNames map[int]string
)

// sampledRegisters is by Linux's enum perf_event_arm_regs.
var sampledRegisters = func() map[int]target.Reg {
	regs := map[int]target.Reg{31: target.XSP, 32: target.XPC}
	for reg := target.X0; reg <= target.X30; reg++ {
		regs[int(reg)] = reg
	}
	return regs
}()
