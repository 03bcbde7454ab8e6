package target

// A Cache remembers values derived from memory until that is invalidated.
// The zero value is ready to use.
type Cache[K comparable, V any] struct {
	generation uint64
	values     map[K]V
	// faults is for the few values that met a read fault.
	faults map[K]error
	// The steps of a walk ask about one pc several times in a row.
	lastKey   K
	lastValue V
	hasLast   bool
}

// Get returns the value for key, calling compute if it is not yet known. A read
// fault that compute met is met by each Get.
func (c *Cache[K, V]) Get(m *Memory, key K, compute func() V) V {
	if c.values == nil || c.generation != m.generation {
		c.values, c.faults, c.generation, c.hasLast = map[K]V{}, nil, m.generation, false
	} else if c.hasLast && key == c.lastKey {
		return c.lastValue
	}
	value, ok := c.values[key]
	if !ok {
		if fault := m.Probe(func() { value = compute() }); fault != nil {
			if c.faults == nil {
				c.faults = map[K]error{}
			}
			c.faults[key] = fault
		}
		c.values[key] = value
	}
	fault := c.faults[key]
	m.NoteFault(fault)
	c.lastKey, c.lastValue, c.hasLast = key, value, fault == nil
	return value
}

// A Memo is a Cache of one value.
type Memo[V any] struct{ cache Cache[struct{}, V] }

// Get returns the value, calling compute if it is not yet known.
func (m *Memo[V]) Get(mem *Memory, compute func() V) V { return m.cache.Get(mem, struct{}{}, compute) }
