package engine

import (
	"fmt"
	"slices"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
)

// Modules lists the loaded files in ascending order, each build of a path once.
func (e *Engine) Modules() []report.Module {
	var modules []report.Module
	listed := map[report.Module]bool{}
	for _, module := range e.Space.Modules() {
		entry := report.Module{Path: module.Path, BuildID: fmt.Sprintf("%x", module.BuildID()), Found: module.File() != nil}
		if !listed[entry] {
			listed[entry], modules = true, append(modules, entry)
		}
	}
	return modules
}

// whyMissing says why a module has no file, and which build to fetch. Its FileErr must be set.
func whyMissing(module *object.Module) string {
	if module.BuildID() == nil {
		return module.FileErr().Error()
	}
	return fmt.Sprintf("%v (build id %x is needed)", module.FileErr(), module.BuildID())
}

// CoreWarnings is Warnings, after the core's own. It names every missing file, since a
// short stack does not show which ones the rest of it needs.
func (e *Engine) CoreWarnings(own []string, lists ...[]report.Stack) []string {
	var missing []string
	restated := map[string]bool{}
	for _, module := range e.Space.Modules() {
		if module.File() == nil && module.FileErr() != nil {
			missing, restated[module.FileErr().Error()] = append(missing, whyMissing(module)), true
		}
	}
	own = slices.DeleteFunc(slices.Clone(own), func(warning string) bool { return restated[warning] })
	return distinct(slices.Concat(own, missing, e.Warnings(lists...)))
}

func distinct(sentences []string) []string {
	said := map[string]bool{}
	return slices.DeleteFunc(sentences, func(sentence string) bool {
		repeated := said[sentence]
		said[sentence] = true
		return repeated
	})
}
