package layout

import "slices"

// A RecoverOp says how to step over a recover instruction.
type RecoverOp struct {
	Name     string
	Operands uint32
	// Payload has a letter for each field: b for a byte, u for a number, s for a
	// signed one and n for a number of further operands.
	Payload string
}

// The recover instructions of jit/Recover.h, in the order of their opcodes.
var (
	recovers78 = slices.Concat(recoverIntegers, recoverBuiltins, []RecoverOp{
		{"RegExpTester", 3, ""}, {"StringReplace", 3, "b"}, {"TypeOf", 1, ""}, {"ToDouble", 1, ""}, {"ToFloat32", 1, ""},
		{"TruncateToInt32", 1, ""}, {"NewObject", 1, "b"}, {"NewTypedArray", 1, ""}, {"NewArray", 1, "ub"},
		{"NewArrayCopyOnWrite", 1, ""}, {"NewIterator", 1, "b"}, {"NewCallObject", 1, ""},
		{"CreateThisWithTemplate", 1, ""}, {"Lambda", 2, ""}, {"LambdaArrow", 3, ""}, {"FunctionWithProto", 3, ""},
		{"ObjectState", 1, "n"}, {"ArrayState", 2, "n"}, {"SetArrayLength", 2, ""}, {"AtomicIsLockFree", 1, ""},
		{"AssertRecoveredOnBailout", 1, ""},
	})
	recovers102 = slices.Concat(recoverIntegers, recoverBigInts, recoverBuiltins,
		[]RecoverOp{{"RegExpTester", 3, ""}, {"StringReplace", 3, "b"}}, recoverEnd102)
	recovers115 = slices.Concat(recoverIntegers, recoverBigInts, []RecoverOp{{"Compare", 2, "b"}}, recoverBuiltins,
		[]RecoverOp{{"StringReplace", 3, "b"}, {"Substr", 3, ""}}, recoverEnd102)
	recovers140 = slices.Concat(recoverIntegers, recoverBigInts, recoverPointers, []RecoverOp{
		{"NearbyInt", 1, "b"}, {"Sign", 1, ""}, {"MathFunction", 1, "b"}, {"Random", 0, ""}, {"StringSplit", 2, ""},
		{"NaNToZero", 1, ""}, {"StringReplace", 3, "b"}, {"Substr", 3, ""}, {"TypeOf", 1, ""}, {"TypeOfName", 1, ""},
		{"ToDouble", 1, ""}, {"ToFloat32", 1, ""}, {"ToFloat16", 1, ""}, {"TruncateToInt32", 1, ""},
	}, recoverObjects, []RecoverOp{
		{"NewCallObject", 1, ""}, {"Lambda", 2, ""}, {"FunctionWithProto", 3, ""}, {"ObjectKeys", 1, ""},
		{"ObjectState", 1, "n"}, {"ArrayState", 2, "n"}, {"AtomicIsLockFree", 1, ""}, {"Int64ToBigInt", 1, "b"},
		{"BigIntAsIntN", 2, ""}, {"BigIntAsUintN", 2, ""}, {"CreateArgumentsObject", 1, ""},
		{"CreateInlinedArgumentsObject", 2, "n"}, {"Rest", 1, "u"}, {"AssertRecoveredOnBailout", 1, ""},
	})
	recovers153 = slices.Concat(recoverIntegers, recoverBigInts, recoverPointers, []RecoverOp{
		{"Sign", 1, ""}, {"MathFunction", 1, "b"}, {"Random", 0, ""}, {"StringSplit", 2, ""}, {"NaNToZero", 1, ""},
		{"StringReplace", 3, "b"}, {"Substr", 3, ""}, {"TypeOf", 1, ""}, {"TypeOfName", 1, ""}, {"ToDouble", 1, ""},
		{"ToFloat32", 1, ""}, {"ToFloat16", 1, ""}, {"TruncateToInt32", 1, ""},
	}, recoverObjects, []RecoverOp{
		{"NewDateObject", 1, ""}, {"NewCallObject", 1, ""}, {"Lambda", 2, ""}, {"FunctionWithProto", 3, ""},
		{"Callee", 0, ""}, {"FunctionEnvironment", 1, ""}, {"ObjectKeysFromIterator", 1, ""},
		{"ObjectState", 1, "n"}, {"ArrayState", 2, "n"}, {"AtomicIsLockFree", 1, ""}, {"Int64ToBigInt", 1, "b"},
		{"BigIntAsIntN", 2, ""}, {"BigIntAsUintN", 2, ""}, {"CreateArgumentsObject", 1, ""},
		{"CreateInlinedArgumentsObject", 2, "n"}, {"Rest", 1, "u"}, {"TypedArraySubarray", 3, ""},
		{"AssertRecoveredOnBailout", 1, ""},
	})
)

// Runs of them that several versions share.
var (
	recoverIntegers = []RecoverOp{
		{"ResumePoint", 0, ""}, {"BitNot", 1, ""}, {"BitAnd", 2, ""}, {"BitOr", 2, ""}, {"BitXor", 2, ""},
		{"Lsh", 2, ""}, {"Rsh", 2, ""}, {"Ursh", 2, ""}, {"SignExtendInt32", 1, "b"}, {"Add", 2, "b"}, {"Sub", 2, "b"},
		{"Mul", 2, "bb"}, {"Div", 2, "b"}, {"Mod", 2, ""}, {"Not", 1, ""},
	}
	recoverBigInts = []RecoverOp{
		{"BigIntAdd", 2, ""}, {"BigIntSub", 2, ""}, {"BigIntMul", 2, ""}, {"BigIntDiv", 2, ""}, {"BigIntMod", 2, ""},
		{"BigIntPow", 2, ""}, {"BigIntBitAnd", 2, ""}, {"BigIntBitOr", 2, ""}, {"BigIntBitXor", 2, ""},
		{"BigIntLsh", 2, ""}, {"BigIntRsh", 2, ""}, {"BigIntIncrement", 1, ""}, {"BigIntDecrement", 1, ""},
		{"BigIntNegate", 1, ""}, {"BigIntBitNot", 1, ""},
	}
	recoverBuiltins = []RecoverOp{
		{"Concat", 2, ""}, {"StringLength", 1, ""}, {"ArgumentsLength", 0, ""}, {"Floor", 1, ""}, {"Ceil", 1, ""},
		{"Round", 1, ""}, {"Trunc", 1, ""}, {"CharCodeAt", 2, ""}, {"FromCharCode", 1, ""}, {"Pow", 2, ""},
		{"PowHalf", 1, ""}, {"MinMax", 2, "b"}, {"Abs", 1, ""}, {"Sqrt", 1, "b"}, {"Atan2", 2, ""}, {"Hypot", 0, "n"},
		{"NearbyInt", 1, "b"}, {"Sign", 1, ""}, {"MathFunction", 1, "b"}, {"Random", 0, ""}, {"StringSplit", 2, ""},
		{"NaNToZero", 1, ""}, {"RegExpMatcher", 3, ""}, {"RegExpSearcher", 3, ""},
	}
	recoverEnd102 = slices.Concat([]RecoverOp{
		{"TypeOf", 1, ""}, {"TypeOfName", 1, ""}, {"ToDouble", 1, ""}, {"ToFloat32", 1, ""}, {"TruncateToInt32", 1, ""},
	}, recoverObjects, []RecoverOp{
		{"NewCallObject", 1, ""}, {"Lambda", 2, ""}, {"FunctionWithProto", 3, ""}, {"ObjectState", 1, "n"},
		{"ArrayState", 2, "n"}, {"SetArrayLength", 2, ""}, {"AtomicIsLockFree", 1, ""}, {"BigIntAsIntN", 2, ""},
		{"BigIntAsUintN", 2, ""}, {"CreateArgumentsObject", 1, ""}, {"CreateInlinedArgumentsObject", 2, "n"},
		{"Rest", 1, "u"}, {"AssertRecoveredOnBailout", 1, ""},
	})
	recoverPointers = []RecoverOp{
		{"BigIntToIntPtr", 1, ""}, {"IntPtrToBigInt", 1, ""}, {"BigIntPtrAdd", 2, ""}, {"BigIntPtrSub", 2, ""},
		{"BigIntPtrMul", 2, ""}, {"BigIntPtrDiv", 2, ""}, {"BigIntPtrMod", 2, ""}, {"BigIntPtrPow", 2, ""},
		{"BigIntPtrBitAnd", 2, ""}, {"BigIntPtrBitOr", 2, ""}, {"BigIntPtrBitXor", 2, ""}, {"BigIntPtrLsh", 2, ""},
		{"BigIntPtrRsh", 2, ""}, {"BigIntPtrBitNot", 1, ""}, {"Compare", 2, "b"},
		{"StrictConstantCompareInt32", 1, "bs"}, {"StrictConstantCompareBoolean", 1, "bu"}, {"Concat", 2, ""},
		{"StringLength", 1, ""}, {"ArgumentsLength", 0, ""}, {"Floor", 1, ""}, {"Ceil", 1, ""}, {"Round", 1, ""},
		{"Trunc", 1, ""}, {"CharCodeAt", 2, ""}, {"FromCharCode", 1, ""}, {"FromCharCodeEmptyIfNegative", 1, ""},
		{"Pow", 2, ""}, {"PowHalf", 1, ""}, {"MinMax", 2, "b"}, {"Abs", 1, ""}, {"Sqrt", 1, "b"}, {"Atan2", 2, ""},
		{"Hypot", 0, "n"},
	}
	recoverObjects = []RecoverOp{
		{"NewObject", 1, ""}, {"NewPlainObject", 1, "bb"}, {"NewArrayObject", 1, "ub"}, {"NewTypedArray", 1, ""},
		{"NewArray", 1, "u"}, {"NewIterator", 1, "b"},
	}
)
