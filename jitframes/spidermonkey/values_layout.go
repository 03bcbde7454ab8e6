package spidermonkey

// valueLayout describes JS values and the objects that they point to.
type valueLayout struct{}

var (
	values78  = valueLayout{}
	values102 = valueLayout{}
	values115 = valueLayout{}
	values140 = valueLayout{}
	values153 = valueLayout{}
)
