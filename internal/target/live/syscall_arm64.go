package live

import "github.com/jitbt/jitbt/internal/target"

const resultRegister = target.X0

var argumentRegisters = [6]target.Reg{0, 1, 2, 3, 4, 5}

var (
	olderRestarted []int
	olderCallNames map[int]string
)
