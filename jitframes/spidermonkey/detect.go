package spidermonkey

import (
	"bytes"
	"strconv"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/process"
	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/wasm"
)

// Every build holds the text that JS_GetImplementationVersion returns: this prefix, and the version.
const versionPrefix, longestVersion = "JavaScript-C", 64

var versionRest = lazy.Regexp(`^((\d{1,4})\.[0-9a-z.]+)\x00`)

// Detector finds SpiderMonkey.
var Detector = unwind.Detector{Symbol: "_Z27JS_GetImplementationVersionv", Mark: versionPrefix, Detect: detect}

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	version, major, found := findVersion(module.Constants())
	if !found {
		return nil
	}
	r := &runtime{
		info:       unwind.Info{Name: process.RuntimeName, Version: version, Module: module.Path},
		process:    process.Mappings{Space: space, Engine: module},
		wasm:       wasm.Statics{Start: module.Start, End: module.End},
		convention: conventions[space.Arch],
		major:      major,
		layout:     layout.For(major),
	}
	if r.layout == nil {
		r.readDWARF() // nothing else can say whether its frames can be walked
	}
	if r.convention == nil {
		return &unwind.NotPorted{Space: space, Runtime: r}
	}
	return r
}

// findVersion looks for the engine's version in a module's constants.
func findVersion(constants []byte) (version string, major int, found bool) {
	for {
		if _, constants, found = bytes.Cut(constants, []byte(versionPrefix)); !found {
			return "", 0, false
		}
		if match := versionRest().FindSubmatch(constants[:min(len(constants), longestVersion)]); match != nil {
			major, err := strconv.Atoi(string(match[2]))
			return string(match[1]), major, err == nil
		}
	}
}
