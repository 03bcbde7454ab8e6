package sampler

import (
	"os"
	"path/filepath"
)

// Installed returns a path within a package, such as "nodejs-22", that scripts/setup has taken from conda-forge.
func Installed(pkg, path string) string { return filepath.Join(os.Getenv("JITBT_TOOLS"), pkg, path) }

// NodePath returns the node of a major version that scripts/setup has installed. It leaves
// out 20 if the one on the PATH is that.
func NodePath(major string) string {
	path := Installed("nodejs-"+major, "bin/node")
	if _, err := os.Stat(path); err != nil && major == "20" {
		return "node"
	}
	return path
}

// Firefox returns the path of Debian's ("esr") or of a version from conda-forge.
func Firefox(version string) string {
	if version == "esr" {
		return "/usr/lib/firefox-esr/firefox-esr"
	}
	return Installed("firefox-"+version, "bin/FirefoxApp/firefox")
}

// JDK returns the home of a JDK that scripts/setup has installed.
func JDK(major string) string {
	if major == "17" {
		return "/usr/lib/jvm/java-17-openjdk-amd64"
	}
	return Installed("openjdk-"+major, "lib/jvm")
}
