package main

import (
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/descriptor"
)

// checkDescriptor fails if a descriptor is faulty, or is for another architecture.
func checkDescriptor(mem *target.Memory, r *request) error {
	reader := mem.Reader()
	// A byte past the limit is enough to have it refused.
	name, text := reader.CString(r.name, limits.Name), reader.Bytes(r.address, int(min(r.count, limits.Descriptor+1)))
	if reader.Err() != nil {
		return reader.Err()
	}
	parsed, err := descriptor.Parse(name, text)
	if err != nil {
		return err
	}
	return parsed.Fits(target.Host)
}
