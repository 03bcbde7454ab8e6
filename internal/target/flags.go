package target

// A FlagSet is a set of condition flags, in terms that hold on every architecture.
type FlagSet uint8

const (
	FlagZero FlagSet = 1 << iota
	FlagSign
	FlagOverflow
	// FlagBorrow says that an unsigned comparison found its left side lower.
	// It is x86-64's carry flag, and the opposite of arm64's.
	FlagBorrow

	AllFlags = FlagZero | FlagSign | FlagOverflow | FlagBorrow
)

// Flags holds the condition flags, each either right or unknown. The zero value knows none.
type Flags struct{ Known, Set FlagSet }

// A flagsRegister says where an architecture keeps its condition flags.
type flagsRegister struct {
	// bits has the place of each flag, in the order of their constants.
	bits [4]int
	// inverted flags are set when their bit is clear.
	inverted   FlagSet
	kernelSlot int
}

// DecodeFlags reads the condition flags from a value of the register that gdb calls FlagsName.
func (a *Arch) DecodeFlags(register Addr) Flags {
	set := a.flags.inverted
	for i, bit := range a.flags.bits {
		set ^= FlagSet(register>>bit&1) << i
	}
	return Flags{AllFlags, set}
}
