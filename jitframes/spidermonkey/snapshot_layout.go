package spidermonkey

var (
	snapshot78  = snapshotLayout{countShift: 1, recovers: recovers78, calls: inlinableOps78}
	snapshot102 = snapshotLayout{modeBits: 4, funCallMode: 3, accessorMode: 4, recovers: recovers102, calls: inlinableOps102}
	snapshot115 = snapshotLayout{modeBits: 4, funCallMode: 4, accessorMode: 5, recovers: recovers115, calls: inlinableOps115}
	snapshot140 = snapshotLayout{modeBits: 4, funCallMode: 5, accessorMode: 6, recovers: recovers140, calls: inlinableOps140}
	snapshot153 = snapshotLayout{modeBits: 4, funCallMode: 6, accessorMode: 7, recovers: recovers153, calls: inlinableOps140}
)

// The bytecodes of vm/Opcodes.h at which Ion can inline a call.
var (
	inlinableOps78 = map[byte]callShape{
		70: getter, 71: getter, 72: getter, 73: getter, 74: getter, // GetProp, CallProp, GetElem, CallElem, Length
		75: setter, 76: setter, 194: setter, 195: setter, 196: setter, 197: setter, // SetProp, SetName, SetGName
		115: plainCall, 116: plainCall, 119: plainCall, // Call, CallIter, CallIgnoresRv
		117: forwardingCall, 118: funCall, // FunApply, FunCall
		130: construct, 131: construct, // New, SuperCall
	}
	inlinableOps102 = map[byte]callShape{
		72: getter, 73: getter, // GetProp, GetElem
		111: plainCall, 112: plainCall, 113: plainCall, // Call, CallIter, CallIgnoresRv
		123: construct, 124: construct, // New, SuperCall
	}
	inlinableOps115 = map[byte]callShape{
		72: getter, 73: getter, // GetProp, GetElem
		112: plainCall, 113: plainCall, 114: plainCall, 115: plainCall, 116: plainCall, // Call to CallIgnoresRv
		126: construct, 127: construct, 128: construct, // New, NewContent, SuperCall
	}
	inlinableOps140 = map[byte]callShape{
		76: getter, 77: getter, // GetProp, GetElem
		117: plainCall, 118: plainCall, 119: plainCall, 120: plainCall, 121: plainCall, // Call to CallIgnoresRv
		131: construct, 132: construct, 133: construct, // New, NewContent, SuperCall
	}
)
