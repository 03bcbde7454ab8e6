package vm

// maxClasses bounds the lists of class loaders and of their classes.
const maxClasses = 1 << 24

// BootClass finds one of the JDK's own classes, by a name such as "java/lang/Thread". It returns zero if that is not loaded.
func (in Reader) BootClass(name string) addr {
	for loader := range in.List(in.Pointer(0, "ClassLoaderDataGraph::_head"), in.At(0, "ClassLoaderData::_next"), maxClasses) {
		if in.Pointer(in.At(loader, "ClassLoaderData::_class_loader"), "OopHandle::_obj") != 0 {
			continue
		}
		for class := range in.List(in.Pointer(loader, "ClassLoaderData::_klasses"), in.At(0, "Klass::_next_link"), maxClasses) {
			if in.Symbol(in.Pointer(class, "Klass::_name")) == name {
				return class
			}
		}
	}
	return 0
}
