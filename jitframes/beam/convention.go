package beam

import "github.com/jitbt/jitbt/internal/target"

const word = target.WordSize

// A convention is how the JIT uses one architecture.
type convention struct {
	// regProcess points at the running process, and regScheduler into the frame of process_main.
	regProcess, regScheduler target.Reg
	// regCodeIndex picks a function's address from an export or a fun.
	regCodeIndex target.Reg
	// regResume has the pc to save when a process is switched out.
	regResume target.Reg
	// regDestination is where the C library's memmove is about to write.
	regDestination target.Reg
	// loadsMessage opens the instruction that passes a constant as a call's second argument.
	loadsMessage string
}

var conventions = map[*target.Arch]convention{target.AMD64: {
	regProcess: target.R13, regScheduler: target.RBX, regCodeIndex: target.R12, regResume: target.RDX, regDestination: target.RDI,
	loadsMessage: "\x48\x8d\x35",
}}
