package spidermonkey

var (
	snapshot78  = snapshotLayout{countShift: 1, recovers: recovers78, calls: inlinableOps78}
	snapshot102 = snapshotLayout{modeBits: 4, funCallMode: 3, recovers: recovers102, calls: inlinableOps102}
	snapshot115 = snapshotLayout{}
	snapshot140 = snapshotLayout{}
	snapshot153 = snapshotLayout{}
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
		74: setter, 75: setter, 186: setter, 187: setter, 188: setter, 189: setter, // SetProp, SetName, SetGName
		111: plainCall, 112: plainCall, 113: plainCall, // Call, CallIter, CallIgnoresRv
		123: construct, 124: construct, // New, SuperCall
	}
)

// The recover instructions of jit/Recover.h, in the order of their opcodes.
var (
	recovers78 = []recoverOp{
		{"ResumePoint", 0, ""}, {"BitNot", 1, ""}, {"BitAnd", 2, ""}, {"BitOr", 2, ""}, {"BitXor", 2, ""},
		{"Lsh", 2, ""}, {"Rsh", 2, ""}, {"Ursh", 2, ""}, {"SignExtendInt32", 1, "b"}, {"Add", 2, "b"}, {"Sub", 2, "b"},
		{"Mul", 2, "bb"}, {"Div", 2, "b"}, {"Mod", 2, ""}, {"Not", 1, ""}, {"Concat", 2, ""}, {"StringLength", 1, ""},
		{"ArgumentsLength", 0, ""}, {"Floor", 1, ""}, {"Ceil", 1, ""}, {"Round", 1, ""}, {"Trunc", 1, ""},
		{"CharCodeAt", 2, ""}, {"FromCharCode", 1, ""}, {"Pow", 2, ""}, {"PowHalf", 1, ""}, {"MinMax", 2, "b"},
		{"Abs", 1, ""}, {"Sqrt", 1, "b"}, {"Atan2", 2, ""}, {"Hypot", 0, "n"}, {"NearbyInt", 1, "b"}, {"Sign", 1, ""},
		{"MathFunction", 1, "b"}, {"Random", 0, ""}, {"StringSplit", 2, ""}, {"NaNToZero", 1, ""},
		{"RegExpMatcher", 3, ""}, {"RegExpSearcher", 3, ""}, {"RegExpTester", 3, ""}, {"StringReplace", 3, "b"},
		{"TypeOf", 1, ""}, {"ToDouble", 1, ""}, {"ToFloat32", 1, ""}, {"TruncateToInt32", 1, ""}, {"NewObject", 1, "b"},
		{"NewTypedArray", 1, ""}, {"NewArray", 1, "ub"}, {"NewArrayCopyOnWrite", 1, ""}, {"NewIterator", 1, "b"},
		{"NewCallObject", 1, ""}, {"CreateThisWithTemplate", 1, ""}, {"Lambda", 2, ""}, {"LambdaArrow", 3, ""},
		{"FunctionWithProto", 3, ""}, {"ObjectState", 1, "n"}, {"ArrayState", 2, "n"}, {"SetArrayLength", 2, ""},
		{"AtomicIsLockFree", 1, ""}, {"AssertRecoveredOnBailout", 1, ""},
	}
	recovers102 = []recoverOp{
		{"ResumePoint", 0, ""}, {"BitNot", 1, ""}, {"BitAnd", 2, ""}, {"BitOr", 2, ""}, {"BitXor", 2, ""},
		{"Lsh", 2, ""}, {"Rsh", 2, ""}, {"Ursh", 2, ""}, {"SignExtendInt32", 1, "b"}, {"Add", 2, "b"}, {"Sub", 2, "b"},
		{"Mul", 2, "bb"}, {"Div", 2, "b"}, {"Mod", 2, ""}, {"Not", 1, ""}, {"BigIntAdd", 2, ""}, {"BigIntSub", 2, ""},
		{"BigIntMul", 2, ""}, {"BigIntDiv", 2, ""}, {"BigIntMod", 2, ""}, {"BigIntPow", 2, ""}, {"BigIntBitAnd", 2, ""},
		{"BigIntBitOr", 2, ""}, {"BigIntBitXor", 2, ""}, {"BigIntLsh", 2, ""}, {"BigIntRsh", 2, ""},
		{"BigIntIncrement", 1, ""}, {"BigIntDecrement", 1, ""}, {"BigIntNegate", 1, ""}, {"BigIntBitNot", 1, ""},
		{"Concat", 2, ""}, {"StringLength", 1, ""}, {"ArgumentsLength", 0, ""}, {"Floor", 1, ""}, {"Ceil", 1, ""},
		{"Round", 1, ""}, {"Trunc", 1, ""}, {"CharCodeAt", 2, ""}, {"FromCharCode", 1, ""}, {"Pow", 2, ""},
		{"PowHalf", 1, ""}, {"MinMax", 2, "b"}, {"Abs", 1, ""}, {"Sqrt", 1, "b"}, {"Atan2", 2, ""}, {"Hypot", 0, "n"},
		{"NearbyInt", 1, "b"}, {"Sign", 1, ""}, {"MathFunction", 1, "b"}, {"Random", 0, ""}, {"StringSplit", 2, ""},
		{"NaNToZero", 1, ""}, {"RegExpMatcher", 3, ""}, {"RegExpSearcher", 3, ""}, {"RegExpTester", 3, ""},
		{"StringReplace", 3, "b"}, {"TypeOf", 1, ""}, {"TypeOfName", 1, ""}, {"ToDouble", 1, ""}, {"ToFloat32", 1, ""},
		{"TruncateToInt32", 1, ""}, {"NewObject", 1, ""}, {"NewPlainObject", 1, "bb"}, {"NewArrayObject", 1, "ub"},
		{"NewTypedArray", 1, ""}, {"NewArray", 1, "u"}, {"NewIterator", 1, "b"}, {"NewCallObject", 1, ""},
		{"Lambda", 2, ""}, {"FunctionWithProto", 3, ""}, {"ObjectState", 1, "n"}, {"ArrayState", 2, "n"},
		{"SetArrayLength", 2, ""}, {"AtomicIsLockFree", 1, ""}, {"BigIntAsIntN", 2, ""}, {"BigIntAsUintN", 2, ""},
		{"CreateArgumentsObject", 1, ""}, {"CreateInlinedArgumentsObject", 2, "n"}, {"Rest", 1, "u"},
		{"AssertRecoveredOnBailout", 1, ""},
	}
)
