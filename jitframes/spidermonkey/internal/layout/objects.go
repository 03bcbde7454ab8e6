package layout

// Objects describes the properties and elements of objects. It is missing as a whole or not at all, with Scopes.
type Objects struct {
	Elements Field // in an object
	// Map is the newest PropMap, in a Shape. A version without it has a Shape for each property.
	Map                       Field
	Keys, Compact, Linked     Field // in a PropMap: its keys, and the two forms of their PropertyInfo
	PreviousMap               Field
	CompactFlag, PreviousFlag Field
	Key, Attributes, Parent   Field // in the Shape of one property

	ArgumentsShift Field // flag bits below the length of an arguments object
	RareArguments  Field // in its data: a pointer, once an element has been deleted
}

// Collections describes the table of a Map or a Set.
type Collections struct {
	// Table is where the object points at it. A version without it has the table's fields in the object.
	Table               Field
	Data, Used, Members Field // the last two are u32
}

// AfterSlots is the Table of a version that keeps it after the fixed slots, however many those are.
const AfterSlots = 0

// Scopes describes the names that a script's blocks declare.
type Scopes struct {
	Kind, Shape, Enclosing Field // in Scope
	Kinds                  map[byte]ScopeKind
	Data                   [WithScope]ScopeData
	Locals                 Field // u32, in ImmutableScriptData
	Environment            Field // in JSFunction
}

// A ScopeKind groups the engine's kinds by how their variables are found.
type ScopeKind uint8

const (
	FunctionScope ScopeKind = iota
	VarScope
	BlockScope
	ModuleScope
	GlobalScope
	// NameScope has the name by which a function expression knows itself.
	NameScope
	// WithScope and the later ones have no names of their own.
	WithScope
	// EvalScope is that of a sloppy eval, whose variables go to its caller.
	EvalScope
)

// ScopeData describes the names of one kind of scope.
type ScopeData struct {
	Count, NextLocal Field // u32
	Names            Field
}

var scopeKinds = map[string]ScopeKind{
	"Function": FunctionScope, "FunctionBodyVar": VarScope, "StrictEval": VarScope, "Eval": EvalScope, "With": WithScope,
	"Lexical": BlockScope, "SimpleCatch": BlockScope, "Catch": BlockScope, "FunctionLexical": BlockScope, "ClassBody": BlockScope,
	"NamedLambda": NameScope, "StrictNamedLambda": NameScope, "Module": ModuleScope, "Global": GlobalScope, "NonSyntactic": GlobalScope,
}

func (r rows) addObjects() {
	const linked = "js::LinkedPropMap.data_."
	t, l := r.column.Of, &r.Objects
	r.offset(&l.Elements, t(24, 16, 16, 16, 16), "js::NativeObject.elements_")
	r.offset(&l.Map, t(none, 16, 24, 24, 24), "js::NativeShape.propMap_", "js::Shape.propMap_")
	r.offset(&l.Keys, t(none, 8, 8, 8, 8), "js::PropMap.keys_")
	r.offset(&l.Compact, t(none, 72, 72, 72, 72), "js::CompactPropMap.propInfos_")
	r.offset(&l.Linked, t(none, 88, 88, 88, 88), linked+"propInfos", "js::NormalPropMap.linkedData_.propInfos")
	r.offset(&l.PreviousMap, t(none, 72, 72, 72, 72), linked+"previous", "js::NormalPropMap.linkedData_.previous")
	r.constant(&l.CompactFlag, t(none, 1<<3, 1<<3, 1<<3, 1<<3), "js::PropMap::IsCompactFlag")
	r.constant(&l.PreviousFlag, t(none, 1<<4, 1<<4, 1<<4, 1<<4), "js::PropMap::HasPrevFlag")
	r.offset(&l.Key, t(8, none, none, none, none), "js::Shape.propid_")
	r.offset(&l.Attributes, t(20, none, none, none, none), "js::Shape.attrs")
	r.offset(&l.Parent, t(24, none, none, none, none), "js::Shape.parent")
	r.add(&l.ArgumentsShift, t(4, 5, 5, 5, 5), "js::ArgumentsObject::PACKED_BITS_COUNT")
	r.add(&l.RareArguments, t(8, 8, 8, 0, 0), "js::ArgumentsData.rareData")
}

func (r rows) addCollections() {
	const table = "js::detail::OrderedHashTableObject::"
	t, l := r.column.Of, &r.Collections
	if r.table < firstInlineTable {
		// The table is an instance of a template, which DWARF is not searched for.
		r.add(&l.Table, t(AfterSlots, 24, 24, none, none), "js::MapObject::DataSlot")
		r.add(&l.Data, t(8), "OrderedHashTable.data")
		r.add(&l.Used, t(16), "OrderedHashTable.dataLength")
		r.add(&l.Members, t(24), "OrderedHashTable.liveCount")
		return
	}
	r.add(&l.Data, t(32), table+"DataSlot", r.slot(table+"DataSlot"))
	r.add(&l.Used, t(40), table+"DataLengthSlot", r.slot(table+"DataLengthSlot"))
	r.add(&l.Members, t(56), table+"LiveCountSlot", r.slot(table+"LiveCountSlot"))
}

// firstInlineTable is the first version with a table whose Maps have their fields in their slots.
const firstInlineTable = 140

func (r rows) addScopes() {
	const blocks, rest = "Function FunctionBodyVar Lexical SimpleCatch Catch NamedLambda StrictNamedLambda FunctionLexical ",
		"With Eval StrictEval Global NonSyntactic Module"
	t, l := r.column.Of, &r.Scopes
	r.offset(&l.Kind, t(8), "js::Scope.kind_")
	r.offset(&l.Shape, t(16), "js::Scope.environmentShape_")
	r.offset(&l.Enclosing, t(0, 24, 24, 24, 24), "js::Scope.enclosingScope_", "js::Scope.headerAndEnclosingScope_")
	r.offset(&l.Locals, t(12), "js::ImmutableScriptData.nfixed")
	r.add(&l.Environment, t(40, 32, 32, 32, 32), "JSFunction.env_", r.dwarf.Offset("JSFunction.u.scripted.env_"), r.slot("JSFunction::NativeFuncOrInterpretedEnvSlot"))
	kinds := blocks + "ClassBody " + rest
	if r.table == Versions[0] {
		kinds = blocks + rest
	}
	if r.column.Known() {
		r.enum("js::ScopeKind", kinds, l.number)
	}

	// Most of these are instances of a template, so only the tables have them.
	data := func(kind ScopeKind, class string, count, nextLocal, names Field) {
		r.add(&l.Data[kind].Count, count, class+"::Data.length")
		r.add(&l.Data[kind].NextLocal, nextLocal, class+"::Data.nextFrameSlot")
		r.add(&l.Data[kind].Names, names, class+"::Data.trailingNames")
	}
	data(FunctionScope, "js::FunctionScope", t(20, 0, 0, 0, 0), t(8, 4, 4, 4, 4), t(24))
	data(VarScope, "js::VarScope", t(4, 0, 0, 0, 0), t(0, 4, 4, 4, 4), t(8))
	data(BlockScope, "js::LexicalScope", t(8, 0, 0, 0, 0), t(0, 4, 4, 4, 4), t(16))
	data(ModuleScope, "js::ModuleScope", t(24, 0, 0, 0, 0), t(8, 4, 4, 4, 4), t(32))
	data(GlobalScope, "js::GlobalScope", t(8, 0, 0, 0, 0), t(none), t(16))
	l.Data[NameScope] = l.Data[BlockScope]
}

func (l *Scopes) number(numbers map[string]uint64) bool {
	l.Kinds = map[byte]ScopeKind{}
	for name, kind := range scopeKinds {
		if n, ok := numbers[name]; ok {
			l.Kinds[byte(n)] = kind
		}
	}
	return true
}
