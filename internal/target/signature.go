package target

// A Signer is a Process that may know how its return addresses are signed.
type Signer interface {
	// SignatureMask returns the bits of a code address that hold its signature, or zero if unknown.
	SignatureMask() Addr
}
