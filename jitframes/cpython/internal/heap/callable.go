package heap

// A Callable is what a function, a method or a functools.partial leads to. What it lacks is left empty.
type Callable struct {
	// Name is that of its code, or of its definition in C. File is empty for the latter.
	Name, File string
	Self       addr
	// Bound has the variables that it has captured, or the arguments of a partial.
	Bound []addr
}

// maxBound is above what any of the library's callbacks has.
const maxBound = 32

// Callable reads one. It is zero for an object of any other kind.
func (r Reader) Callable(object addr) (c Callable) {
	l := &r.layout.Containers.Callable
	switch r.TypeName(object) {
	case "builtin_function_or_method", "builtin_method":
		return Callable{Name: r.CString(r.Word(r.Field(object, r.layout.Containers.Variables.CFunction)), maxName), Self: r.Field(object, l.BuiltinSelf)}
	case "method":
		c = r.function(r.Field(object, l.MethodFunction))
		c.Self = r.Field(object, l.MethodSelf)
		return c
	case "functools.partial":
		c = r.function(r.Field(object, l.PartialFunction))
		c.Bound = r.Items(r.Field(object, l.PartialArgs), maxBound)
		return c
	}
	return r.function(object)
}

func (r Reader) function(object addr) (c Callable) {
	l := &r.layout.Containers.Callable
	if r.typeOf(object).builtin() != "function" {
		return c
	}
	code := r.heap.Code(r.Field(object, l.Code))
	r.Fail(code.Err)
	r.Fail(code.NameErr)
	r.Fail(code.FileErr)
	c.Name, c.File = code.Name, code.File
	if closure := r.Field(object, l.Closure); closure != 0 {
		for _, cell := range r.Items(closure, maxBound) {
			if held := r.Field(r.Expect(cell, "cell"), r.layout.Value.Cell); held != 0 {
				c.Bound = append(c.Bound, held)
			}
		}
	}
	return c
}

// Items lists up to limit items of a tuple or a list.
func (r Reader) Items(sequence addr, limit int) (items []addr) {
	var first addr
	if r.typeOf(sequence).builtin() == "list" {
		first = r.Field(sequence, r.layout.Containers.Variables.ListItems)
	} else {
		first = r.layout.Value.TupleItems.At(r.Reader, r.Expect(sequence, "tuple"))
	}
	for i := 0; i < min(r.length(sequence), limit) && r.Err() == nil; i++ {
		items = append(items, r.Word(first+addr(i)*wordSize))
	}
	return items
}

// DictValues lists them in the order of insertion.
func (r Reader) DictValues(dict addr) (values []addr) {
	for _, v := range r.dictItems(dict) {
		values = append(values, v)
	}
	return values
}
