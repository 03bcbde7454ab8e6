package hotspot

// flag reports whether one of the JVM's boolean -XX options is on. One that
// this JVM lacks is off.
func (r *runtime) flag(name string) bool {
	in := r.reader()
	if r.flags == nil {
		places := map[string]addr{}
		first, size := in.pointer(0, "JVMFlag::flags"), in.sizeOf("JVMFlag")
		// The last entry only ends the array.
		for i := range addr(max(0, min(in.int(0, "JVMFlag::numFlags")-1, maxRows))) {
			places[in.text(first+i*size, "JVMFlag::_name")] = in.pointer(first+i*size, "JVMFlag::_addr")
		}
		r.flags = places
	}
	place, found := r.flags[name]
	return found && r.reader().U8(place) != 0
}
