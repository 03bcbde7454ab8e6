package main

import (
	"regexp"
	"strconv"

	"github.com/jitbt/jitbt/internal/target/core"
)

// User says whose process a core's or a remote one is, for target.UsersOf. gdb does
// not show a core's user, and the auxiliary vector has the one at the last exec.
func (i *inferior) User() (uint32, bool) {
	if path := regexp.MustCompile(coreFileLine).FindStringSubmatch(string(i.facts.Sections)); path != nil {
		if dumped, err := core.Open(path[1], core.Options{}); err == nil {
			defer dumped.Close()
			return dumped.User()
		}
	}
	m := regexp.MustCompile(`AT_EUID .* (\d+)`).FindStringSubmatch(string(i.facts.Auxv))
	if m == nil {
		return 0, false
	}
	user, err := strconv.ParseUint(m[1], 10, 32)
	return uint32(user), err == nil
}
