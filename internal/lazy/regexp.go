// Package lazy puts off work that every start of the command, and of gdb, would otherwise pay for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant pattern at its first use.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
