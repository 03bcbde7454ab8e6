// Package target describes the program under inspection, and knows no language.
//
// An Arch is one row of the table of architectures. A Process gives memory,
// mappings and files; the packages core and live each have one, and so does the
// gdb plugin. What those share is here too: /proc, ELF notes, and the opening of
// files that the target names.
//
// The rest of jitbt reads through a Memory, which caches pages for one stop. A
// Reader follows a chain of fields, and a Cache keeps what was worked out from them.
//
// Everything here is read-only, and everything read is untrusted.
package target
