package spidermonkey

import "github.com/jitbt/jitbt/internal/unwind"

// Detector finds SpiderMonkey.
var Detector = unwind.Detector{Symbol: "_Z27JS_GetImplementationVersionv", Mark: "JavaScript-C", Detect: Detect}
