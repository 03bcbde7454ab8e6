#include "textflag.h"

// func timeStampCounter() uint64
TEXT ·timeStampCounter(SB), NOSPLIT, $0-8
	LFENCE
	RDTSC
	SHLQ $32, DX
	ORQ  DX, AX
	MOVQ AX, ret+0(FP)
	RET
