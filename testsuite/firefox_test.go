package testsuite

import (
	"os"
	"path/filepath"
	"testing"
)

func TestVersionsXPCShell(t *testing.T) { runScriptsOnFirefoxes(t, "xpcshell") }

// firefoxPath returns the program of Debian's Firefox ("esr") or of a version from conda-forge.
func firefoxPath(t *testing.T, version string) string {
	path := "/usr/lib/firefox-esr/firefox-esr"
	if version != "esr" {
		path = filepath.Join(os.Getenv("JITBT_TOOLS"), "firefox-"+version, "bin/FirefoxApp/firefox")
	}
	require(t, path)
	return path
}

// runScriptsOnFirefoxes runs a topic once for each Firefox that has a table, named
// by $FIREFOX. This makes a shell of it, in one process:
//
//	gdb --args $FIREFOX -xpcshell -f $PROGRAMS/xpcshell.js app.js
func runScriptsOnFirefoxes(t *testing.T, topic string) {
	t.Parallel()
	for _, version := range []string{"115", "140", "esr"} {
		t.Run(version, func(t *testing.T) { runScripts(t, topic, "FIREFOX="+firefoxPath(t, version)) })
	}
}
