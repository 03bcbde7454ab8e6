package unwind

// A StackSwitcher is an Unwinder whose code runs with sp on a second stack. It gives its
// frames a CFA on the thread's own, which may thus lie below their sp.
type StackSwitcher interface {
	SwitchesStacks()
}
