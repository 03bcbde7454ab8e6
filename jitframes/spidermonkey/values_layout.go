package spidermonkey

// valueLayout describes JS values, the objects that they point to, and where
// frames keep them. Without one, calls have no arguments.
type valueLayout struct {
	object       objectLayout
	scope        scopeLayout
	baseline     baselineSlotsLayout
	interpLocals addr // the size of InterpreterFrame, which its locals follow

	// Flags of a script. With argumentsFlag, its snapshots have an arguments object.
	restFlag, argumentsFlag uint32
	// The numbers of JSWhyMagic in js/Value.h.
	constructing, optimizedOut, uninitialized uint32
}

// objectLayout describes JSObject.
type objectLayout struct {
	// typeHops is how many first words lead from an object to the record of its
	// class, whose first word is the JSClass.
	typeHops  int
	prototype addr // in that record

	shape, slots, fixedSlots addr
	shapeFlags               addr // u32, in Shape
	fixedCountShift          uint // in those
}

// scopeLayout describes the way from a script to the names of its formals.
type scopeLayout struct {
	scriptFlags, privateData addr // in JSScript
	things                   addr // in PrivateScriptData
	main, bodyScope          addr // u32, in ImmutableScriptData
	data                     addr // in Scope

	// In a FunctionScope's data.
	function   addr
	defaults   addr // a byte whose lowest bit is set if any formal has a default
	positional addr // u16
	count      addr // u32
	names      addr
}

// baselineSlotsLayout describes more of BaselineFrame.
type baselineSlotsLayout struct {
	flags                        addr // u32
	hasArguments                 uint32
	environment, argumentsObject addr
}

// What no version changes.
const (
	// Flags of a script.
	suspendableFlags = 1<<14 | 1<<15 // async, generator
	derivedFlag      = 1 << 19
	mappedFlag       = 1 << 27 // its arguments object and its formals are one

	functionKindMask, arrowKind = 7, 1

	fixedCountMask = 0x1f

	argumentsDataSlot = 1  // of an arguments object
	argumentsOffset   = 16 // in its data

	boundNameSlot = 7 // of a BoundFunctionObject

	symbolIdentity = 8 // its code and hash

	ropeLeft, ropeRight = 8, 16

	bigIntSignFlag, bigIntLength, bigIntDigits = 1 << 3, 4, 8
)

var (
	values78 = valueLayout{
		object: objectLayout{typeHops: 1, prototype: 8, shape: 8, slots: 16, fixedSlots: 32, shapeFlags: 16, fixedCountShift: 24},
		scope: scopeLayout{
			scriptFlags: 48, privateData: 56, things: 8, main: 8, bodyScope: 20, data: 24,
			function: 0, defaults: 12, positional: 14, count: 20, names: 24,
		},
		interpLocals: 120,
		baseline:     baselineSlotsLayout{flags: 48, hasArguments: 1 << 4, environment: 24, argumentsObject: 32},
		restFlag:     1 << 21, argumentsFlag: 1 << 25,
		constructing: 6, optimizedOut: 10, uninitialized: 11,
	}
	values102 = valueLayout{
		object: objectLayout{typeHops: 2, prototype: 16, slots: 8, fixedSlots: 24, shapeFlags: 8, fixedCountShift: 5},
		scope:  scope102, interpLocals: 112, baseline: baselineSlots102,
		restFlag: 1 << 22, argumentsFlag: 1 << 26,
		constructing: 5, optimizedOut: 9, uninitialized: 10,
	}
	values115 = valueLayout{
		object: objectLayout{typeHops: 2, prototype: 16, slots: 8, fixedSlots: 24, shapeFlags: 8, fixedCountShift: 6},
		scope:  scope102, interpLocals: 112, baseline: baselineSlots102,
		restFlag: 1 << 22, argumentsFlag: 1 << 26,
		constructing: 5, optimizedOut: 9, uninitialized: 10,
	}
	values140 = values115
	values153 = values115

	scope102 = scopeLayout{
		scriptFlags: 56, privateData: 64, things: 8, main: 8, bodyScope: 20, data: 0,
		count: 0, defaults: 8, positional: 12, function: 16, names: 24,
	}
	baselineSlots102 = baselineSlotsLayout{flags: 56, hasArguments: 1 << 4, environment: 24, argumentsObject: 40}
)
