// Package spidermonkey tests stacks through SpiderMonkey, in its shells, gjs and Firefox.
// Another folder whose scripts run it imports this one, for its dialect.
package spidermonkey

import (
	"github.com/jitbt/jitbt/testsuite/harness"
)

func init() {
	harness.Dialects["spidermonkey"] = harness.Dialect{
		Nameless: []string{"<top>", "<anonymous>"},
		Builtin:  func(f harness.Frame) bool { return f.File == "self-hosted" },
	}
	// How SpiderMonkey makes a call site's first call.
	harness.Shorthands["through C++"] = []string{"<<Entry>>", "...", "<<Exit>>"}
}
