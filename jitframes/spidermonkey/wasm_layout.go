package spidermonkey

// wasmLayout describes the frames and metadata of WebAssembly.
type wasmLayout struct{}

var (
	wasm78  = wasmLayout{}
	wasm102 = wasmLayout{}
	wasm115 = wasmLayout{}
	wasm140 = wasmLayout{}
	wasm153 = wasmLayout{}
)
