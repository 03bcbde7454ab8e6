package v8

import "github.com/jitbt/jitbt/internal/unwind"

type (
	namesLayout struct{}
	namesState  struct{}
)

func newNamesLayout(*layout) namesLayout { return namesLayout{} }

func (h heap) interpretedCall(fp addr) unwind.Call {
	return unwind.Call{Runtime: runtimeName, Kind: "ignition", Note: "name unknown"}
}

func (h heap) builtinCall(fp addr) unwind.Call {
	return unwind.Call{Runtime: runtimeName, Kind: "builtin", Note: "name unknown"}
}
