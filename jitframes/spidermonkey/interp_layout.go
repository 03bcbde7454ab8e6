package spidermonkey

// interpLayout describes the activations and frames of the C++ interpreter.
type interpLayout struct{}

var (
	interp78  = interpLayout{}
	interp102 = interpLayout{}
	interp115 = interpLayout{}
	interp140 = interpLayout{}
	interp153 = interpLayout{}
)
