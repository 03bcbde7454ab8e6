package assembly

// A table is known by its number. Those that are only passed over have no name here.
type table uint8

const (
	moduleDef, typeRef, typeDef, field, methodPtr, methodDef, param table = 0x00, 0x01, 0x02, 0x04, 0x05, 0x06, 0x08
	interfaceImpl, memberRef, declSecurity, standAloneSig           table = 0x09, 0x0a, 0x0e, 0x11
	event, property, moduleRef, typeSpec, assemblyDef, assemblyRef  table = 0x14, 0x17, 0x1a, 0x1b, 0x20, 0x23
	file, exportedType, manifestResource, nestedClass               table = 0x26, 0x27, 0x28, 0x29
	genericParam, methodSpec, genericParamConstraint                table = 0x2a, 0x2b, 0x2c
	document, methodLines                                           table = 0x30, 0x31

	// assemblyTables is how many an assembly may have.
	assemblyTables = genericParamConstraint + 1
	maxTables      = 64
)

// A column has a fixed size, or else is as wide as an index into a heap or into the longest of some tables needs.
type column struct {
	size uint8
	// heap is the heap's bit among the flags that say which are large.
	heap uint8
	// tagBits say which of the tables is meant.
	tagBits uint8
	tables  []table
}

func row(t table) column                     { return column{tables: []table{t}} }
func oneOf(bits uint8, list ...table) column { return column{tagBits: bits, tables: list} }

var (
	u16, u32         = column{size: 2}, column{size: 4}
	text, guid, blob = column{heap: 1}, column{heap: 2}, column{heap: 4}

	anyType        = oneOf(2, typeDef, typeRef, typeSpec)
	anyMethod      = oneOf(1, methodDef, memberRef)
	implementation = oneOf(2, file, assemblyRef, exportedType)
	attributed     = oneOf(5, methodDef, field, typeRef, typeDef, param, interfaceImpl, memberRef, moduleDef, declSecurity,
		property, event, standAloneSig, moduleRef, typeSpec, assemblyDef, assemblyRef, file, exportedType, manifestResource,
		genericParam, genericParamConstraint, methodSpec)
)

// The columns that are read.
const (
	typeName, typeNamespace, typeMethods = 1, 2, 5
	methodName                           = 3
	nestedType, enclosingType            = 0, 1
	documentName                         = 0
	linesDocument, linesPoints           = 0, 1
)

// schema has the tables of ECMA-335 II.22 up to the last that is read, since each lies after those before it,
// and the first two of a portable PDB.
var schema = [maxTables][]column{
	moduleDef:        {u16, text, guid, guid, guid},
	typeRef:          {oneOf(2, moduleDef, moduleRef, assemblyRef, typeRef), text, text},
	typeDef:          {u32, text, text, anyType, row(field), row(methodDef)},
	0x03:             {row(field)},
	field:            {u16, text, blob},
	methodPtr:        {row(methodDef)},
	methodDef:        {u32, u16, u16, text, blob, row(param)},
	0x07:             {row(param)},
	param:            {u16, u16, text},
	interfaceImpl:    {row(typeDef), anyType},
	memberRef:        {oneOf(3, typeDef, typeRef, moduleRef, methodDef, typeSpec), text, blob},
	0x0b:             {u16, oneOf(2, field, param, property), blob},
	0x0c:             {attributed, oneOf(3, methodDef, memberRef), blob},
	0x0d:             {oneOf(1, field, param), blob},
	declSecurity:     {u16, oneOf(2, typeDef, methodDef, assemblyDef), blob},
	0x0f:             {u16, u32, row(typeDef)},
	0x10:             {u32, row(field)},
	standAloneSig:    {blob},
	0x12:             {row(typeDef), row(event)},
	0x13:             {row(event)},
	event:            {u16, text, anyType},
	0x15:             {row(typeDef), row(property)},
	0x16:             {row(property)},
	property:         {u16, text, blob},
	0x18:             {u16, row(methodDef), oneOf(1, event, property)},
	0x19:             {row(typeDef), anyMethod, anyMethod},
	moduleRef:        {text},
	typeSpec:         {blob},
	0x1c:             {u16, oneOf(1, field, methodDef), text, row(moduleRef)},
	0x1d:             {u32, row(field)},
	0x1e:             {u32, u32},
	0x1f:             {u32},
	assemblyDef:      {u32, u16, u16, u16, u16, u32, blob, text, text},
	0x21:             {u32},
	0x22:             {u32, u32, u32},
	assemblyRef:      {u16, u16, u16, u16, u32, blob, text, text, blob},
	0x24:             {u32, row(assemblyRef)},
	0x25:             {u32, u32, u32, row(assemblyRef)},
	file:             {u32, text, blob},
	exportedType:     {u32, u32, text, text, implementation},
	manifestResource: {u32, u32, text, implementation},
	nestedClass:      {row(typeDef), row(typeDef)},
	document:         {blob, guid, blob, guid},
	methodLines:      {row(document), blob},
}

// width returns the column's size in bytes.
func (c column) width(rows *[maxTables]uint32, largeHeaps uint8) uint8 {
	if c.size != 0 {
		return c.size
	}
	isLarge := c.heap&largeHeaps != 0
	for _, t := range c.tables {
		isLarge = isLarge || rows[t] >= 1<<(16-c.tagBits)
	}
	if isLarge {
		return 4
	}
	return 2
}
