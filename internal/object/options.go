package object

import "github.com/jitbt/jitbt/internal/target"

// DebugOptions say where to look for separate debug files.
type DebugOptions struct {
	// Sysroot holds a copy of the target's files, and is searched before this machine's own.
	Sysroot string
	// Dirs are the roots of trees of debug files. The default is /usr/lib/debug.
	Dirs []string
	// Servers are the debuginfod servers to ask. Without any, nothing is downloaded.
	Servers []string
	// Progress, if set, follows downloads. Modules may call it in parallel.
	Progress target.Progress
}
