package v8

const (
	// A descriptor is a key, its details and a value. A dictionary's entry has the last two swapped.
	propertyWords     = 3
	descriptorDetails = 1
	descriptorValue   = 2
	entryValue        = 1

	maxPropertyWords = 1 << 14
)

// ownProperty returns what an object holds under a key, or zero. For an accessor
// that is one of V8's own objects, and no value of the language.
func (h heap) ownProperty(object addr, key string) addr {
	l := &h.layout.names.property
	itsMap := h.mapOf(object)
	bits := int(h.U32(fieldAt(itsMap, l.bits)))
	if bits>>l.dictionaryShift&1 != 0 {
		return h.dictionaryValue(h.field(object, l.properties), key)
	}
	descriptors := h.field(itsMap, l.descriptors)
	for i := range min(bits&l.countMask>>l.countShift, maxPropertyWords) {
		at := l.firstDescriptor + i*propertyWords*wordSize
		if !h.stringIs(h.field(descriptors, at), key) {
			continue
		}
		details := h.smi(descriptors, at+descriptorDetails*wordSize)
		if details&l.locationMask != 0 {
			return h.field(descriptors, at+descriptorValue*wordSize)
		}
		return h.propertyField(object, itsMap, details&l.indexMask>>l.indexShift)
	}
	return 0
}

// propertyField reads a field. The first ones lie in the object, and the rest in an array.
func (h heap) propertyField(object, itsMap addr, index int) addr {
	l := &h.layout.names.property
	word, size := int(h.U8(fieldAt(itsMap, l.firstInObject)))+index, int(h.U8(fieldAt(itsMap, l.sizeInWords)))
	if word < size {
		return h.field(object, word*wordSize)
	}
	return h.field(h.field(object, l.properties), h.layout.arrayData+(word-size)*wordSize)
}

func (h heap) dictionaryValue(dictionary addr, key string) addr {
	words := min(h.length(dictionary), maxPropertyWords)
	for i := max(h.layout.names.property.firstEntry, 0); i+entryValue < words; i += propertyWords {
		if h.stringIs(h.element(dictionary, i), key) {
			return h.element(dictionary, i+entryValue)
		}
	}
	return 0
}
