package main

// As in ../arch_amd64.h.
const (
	regFP, regSP, regPC, regCount = 6, 7, 16, 17
	briefFPBits, briefGapBits     = 8, 0
)
