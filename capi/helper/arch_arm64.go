package main

// As in ../arch_arm64.h.
const (
	regFP, regSP, regPC, regCount = 29, 31, 32, 33
	briefFPBits, briefGapBits     = 2, 12
)
