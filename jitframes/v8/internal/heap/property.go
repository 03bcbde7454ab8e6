package heap

const (
	// A descriptor is a key, its details and a value. A dictionary's entry has the last two swapped.
	propertySlots     = 3
	descriptorDetails = 1
	descriptorValue   = 2
	entryValue        = 1

	maxPropertySlots = 1 << 14
	maxPrototypes    = 8
	shiftMask        = 31 // damaged metadata must not give a negative shift
)

// ownProperty returns what an object holds under a key, or zero. For an accessor
// that is one of V8's own objects, and no value of the language.
func (r Reader) ownProperty(object addr, key string) addr {
	itsMap := mapOf(r.Reader, object)
	descriptors, count, isFast := r.descriptors(itsMap)
	if !isFast {
		return r.dictionaryValue(r.Field(object, r.layout.Property.Array), key)
	}
	for i := range count {
		if r.stringIs(r.descriptorSlot(descriptors, i, 0), key) {
			return r.describedProperty(object, itsMap, descriptors, i).content
		}
	}
	return 0
}

// descriptors returns the array that describes a map's properties, unless its objects keep them in dictionaries.
func (r Reader) descriptors(itsMap addr) (array addr, count int, isFast bool) {
	l, bits := &r.layout.Property, int(r.U32(r.At(itsMap, r.layout.Map.Bits)))
	if bits>>(r.Get(r.layout.Dictionary.Shift)&shiftMask)&1 != 0 {
		return 0, 0, false
	}
	return r.Field(itsMap, r.layout.Map.Descriptors), min(bits&r.Get(l.CountMask)>>(r.Get(l.CountShift)&shiftMask), maxPropertySlots), true
}

func (r Reader) descriptorSlot(descriptors addr, i, part int) addr {
	return r.Slot(descriptors, r.Get(r.layout.Property.FirstDescriptor), i*propertySlots+part)
}

func (r Reader) describedProperty(object, itsMap, descriptors addr, i int) property {
	l := &r.layout.Property
	p := property{key: r.descriptorSlot(descriptors, i, 0), details: r.Smi(r.descriptorSlot(descriptors, i, descriptorDetails))}
	if p.details&r.Get(l.LocationMask) != 0 {
		p.content = r.descriptorSlot(descriptors, i, descriptorValue)
	} else {
		p.content = r.propertyField(object, itsMap, p.details&r.Get(l.IndexMask)>>(r.Get(l.IndexShift)&shiftMask))
	}
	return p
}

// propertyField reads a field. The first ones lie in the object, and the rest in an array.
func (r Reader) propertyField(object, itsMap addr, index int) addr {
	l := r.layout
	n, size := int(r.U8(r.At(itsMap, l.Map.FirstInObject)))+index, int(r.U8(r.At(itsMap, l.Map.Size)))
	if n < size {
		return r.Slot(object, 0, n)
	}
	return r.Slot(r.Field(object, l.Property.Array), r.Get(l.Array.Data), n-size)
}

func (r Reader) dictionaryValue(dictionary addr, key string) addr {
	l, slots := &r.layout.Dictionary, min(r.Length(dictionary), maxPropertySlots)
	for i := max(r.Get(l.PrefixStart)+r.Get(l.PrefixSize), 0); i+entryValue < slots; i += propertySlots {
		if r.stringIs(r.Element(dictionary, i), key) {
			return r.Element(dictionary, i+entryValue)
		}
	}
	return 0
}

// isReceiver reports whether a word is an object of the language that holds properties itself.
func (r Reader) isReceiver(tagged addr) bool {
	return r.heap.TypeOf(tagged) > r.Get(r.layout.Type.Proxy)
}

func (h *Heap) class(itsMap addr) string {
	return h.classes.Get(h.Space.Mem, itsMap, func() string { return h.Reader().className(itsMap) })
}

// className returns the name of the constructor that the objects of a map inherit, or "" if that cannot be read.
func (r Reader) className(itsMap addr) string {
	for range maxPrototypes {
		prototype := r.Field(itsMap, r.layout.Map.Prototype)
		if !r.isReceiver(prototype) {
			break
		}
		if constructor := r.ownProperty(prototype, "constructor"); r.heap.IsFunction(constructor) {
			if f := r.heap.Function(constructor); f.IsUnreadable() || f.Err == nil && f.Name != f.placeholder() {
				return f.Name
			}
		}
		itsMap = mapOf(r.Reader, prototype)
	}
	if r.Err() != nil {
		return ""
	}
	return "Object"
}
