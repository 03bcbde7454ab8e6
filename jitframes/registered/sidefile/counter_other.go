//go:build !amd64

package sidefile

func timeStampCounter() uint64 { return 0 }
