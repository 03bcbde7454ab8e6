package engine

import (
	"bytes"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/jitframes/beam"
	"github.com/jitbt/jitbt/jitframes/cpython"
	"github.com/jitbt/jitbt/jitframes/dotnet"
	"github.com/jitbt/jitbt/jitframes/ghc"
	"github.com/jitbt/jitbt/jitframes/golang"
	"github.com/jitbt/jitbt/jitframes/hotspot"
	"github.com/jitbt/jitbt/jitframes/spidermonkey"
	v8 "github.com/jitbt/jitbt/jitframes/v8"
)

// detectors has a line for each language's runtime.
var detectors = []unwind.Detector{
	hotspot.Detector,
	v8.Detector,
	spidermonkey.Detector,
	ghc.Detector,
	cpython.Detector,
	beam.Detector,
	dotnet.Detector,
	golang.Detector,
}

const (
	// A module with this many times more constants than code is a library of data, such as ICU's.
	dataLibraryRatio = 1000
	// A search of more constants than this is a noticeable part of a run.
	manyConstants = 8 << 20
	// searchBlock fits a processor's cache, so that memory is read once for all marks.
	searchBlock = 128 << 10
)

// detectLanguages returns all the runtimes in a module.
func detectLanguages(space *object.Space, module *object.Module) (runtimes []unwind.Runtime) {
	code, constants := int(module.End-module.Start), module.Constants()
	if text, _ := module.Section(".text"); text != nil {
		code = len(text)
	}
	found, marks := make([]bool, len(detectors)), make([]string, len(detectors))
	for i, detector := range detectors {
		if code < detector.MinCode {
			continue
		}
		if detector.Section != "" {
			found[i] = module.MayHaveSection(detector.Section)
		} else if _, found[i] = module.Lookup(detector.Symbol); !found[i] {
			marks[i] = detector.Mark
		} else if detector.Mark != "" && len(constants) > manyConstants {
			constants = nil // a module that could hide this runtime, and does not, hides no other
		}
	}
	if len(constants)/dataLibraryRatio <= code {
		findMarks(constants, marks, found)
	}
	for i, detector := range detectors {
		if found[i] {
			runtimes = append(runtimes, detector.Detect(space, module))
		}
	}
	return slices.DeleteFunc(runtimes, func(runtime unwind.Runtime) bool { return runtime == nil })
}

// SwitchCalls lists the return addresses of the calls by which a runtime in a file changes stacks.
func SwitchCalls(file *object.File) (returns []target.Addr) {
	for _, detector := range detectors {
		if detector.SwitchCalls != nil {
			returns = append(returns, detector.SwitchCalls(file)...)
		}
	}
	return returns
}

// findMarks sets found for each mark that is in data, but for the empty ones.
func findMarks(data []byte, marks []string, found []bool) {
	for ; len(data) > 0; data = data[min(searchBlock, len(data)):] {
		for i, mark := range marks {
			found[i] = found[i] || mark != "" && bytes.Contains(data[:min(searchBlock+len(mark), len(data))], []byte(mark))
		}
	}
}
