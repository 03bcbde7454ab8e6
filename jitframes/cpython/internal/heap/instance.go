package heap

// managedDict, in a type's flags, says that its instances keep their attributes before the header.
const managedDict = 1 << 4

// maxBases is far above the depth of any hierarchy of classes.
const maxBases = 256

type baseKey struct {
	class addr
	name  string
}

type foundBase struct {
	at  addr
	err error
}

// Base returns the type with this name on whose layout an object's own is built, or zero.
func (r Reader) Base(object addr, name string) addr {
	class := r.Field(object, r.layout.Object.Type)
	if r.Err() != nil {
		return 0
	}
	base := r.heap.bases.Get(r.heap.Space.Mem, baseKey{class, name}, func() foundBase {
		r := r.heap.Reader()
		r.typeAt(class)
		for base := range r.List(class, r.layout.Containers.Class.Base.At(r.Reader, 0), maxBases) {
			if r.typeAt(base).name == name {
				return foundBase{base, r.Err()}
			}
		}
		return foundBase{0, r.Err()}
	})
	r.Fail(base.err)
	return base.at
}

// InstanceSize returns the size of a type's instances, without what precedes their header.
func (r Reader) InstanceSize(class addr) addr {
	return r.Field(class, r.layout.Containers.Class.InstanceSize)
}

// OrZero returns the object, or zero for None and after a failure.
func (r Reader) OrZero(object addr) addr {
	if object == 0 || r.typeOf(object).builtin() == "NoneType" || r.Err() != nil {
		return 0
	}
	return object
}

// Attribute returns what an object's own __dict__ holds for a name, or zero. That dict may not have been made yet.
func (r Reader) Attribute(object addr, name string) addr {
	dict, values := r.attributes(object)
	if values != 0 {
		return r.sharedValue(r.Field(r.Field(object, r.layout.Object.Type), r.layout.Containers.Class.SharedKeys), values, name)
	} else if dict != 0 {
		return r.Lookup(dict, name)
	}
	return 0
}

// attributes returns an object's dict, or else the array of its values.
func (r Reader) attributes(object addr) (dict, values addr) {
	l, class := &r.layout.Containers, r.Field(object, r.layout.Object.Type)
	flags := r.typeAt(class).flags
	if flags&managedDict == 0 {
		if offset := int(r.Field(class, l.Class.DictOffset)); offset > 0 {
			return r.Word(object + addr(offset)), 0
		} else if offset < 0 {
			// Up to 3.11 the dict of an int or a tuple follows its items. A negative int has a negative count.
			count := int(r.Field(object, r.layout.Object.Length))
			size := r.InstanceSize(class) + addr(max(count, -count))*r.Field(class, l.Variables.Class.ItemSize)
			return r.Word(object + (size+wordSize-1)&^(wordSize-1) + addr(offset)), 0
		}
		return 0, 0
	}
	dict = r.Field(object, l.Instance.Dict)
	if inline, hasInline := l.Instance.InlineFlag.Lookup(); hasInline {
		if values = object + r.InstanceSize(class); flags&uint64(inline) == 0 || r.Byte(values, l.Values.Valid) == 0 {
			values = 0
		}
	} else if l.Instance.Values.Known() {
		values = r.Field(object, l.Instance.Values)
	} else if dict&1 != 0 {
		values = dict + 1
	}
	return dict, values
}

// Module returns the module that an interpreter has imported under a name, or zero.
func (r Reader) Module(interpreter addr, name string) addr {
	modules := r.Field(interpreter, r.layout.Containers.Modules)
	if modules == 0 {
		return 0
	}
	return r.OrZero(r.Lookup(modules, name))
}
