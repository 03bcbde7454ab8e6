package v8

// Prepare implements unwind.Preparer.
func (r *runtime) Prepare() {
	// No compiled function lies at the module's start, so asking about it finds the blob.
	r.blobOffset(r.builtins.module.Start)
	r.builtins.nameTable()
}
