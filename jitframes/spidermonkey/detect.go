package spidermonkey

import (
	"bytes"
	"regexp"
	"strconv"
)

// Every build holds the text that JS_GetImplementationVersion returns.
var (
	versionPrefix = []byte("JavaScript-C")
	versionRest   = regexp.MustCompile(`^((\d{1,4})\.[0-9a-z.]+)\x00`)
)

// findVersion looks for the engine's version in a module's constants.
func findVersion(constants []byte) (version string, major int, found bool) {
	for {
		if _, constants, found = bytes.Cut(constants, versionPrefix); !found {
			return "", 0, false
		}
		if match := versionRest.FindSubmatch(constants[:min(len(constants), windowSize)]); match != nil {
			major, err := strconv.Atoi(string(match[2]))
			return string(match[1]), major, err == nil
		}
	}
}
