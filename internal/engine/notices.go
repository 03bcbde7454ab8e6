package engine

import (
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
)

// Unsupported lists, one sentence each, what was found but will not work.
func (e *Engine) Unsupported() []string {
	var notices []string
	for _, runtime := range e.found() {
		if info := runtime.Info(); info.Unsupported != "" {
			notice := report.Escape(info.Unsupported)
			// A descriptor's faults begin with its path.
			if !strings.HasPrefix(info.Unsupported, info.Module+":") {
				notice = describe(info) + ": " + notice
			}
			notices = append(notices, notice)
		}
	}
	for _, module := range e.Space.Modules() {
		if problem := e.detected[module].problem; problem != nil {
			notices = append(notices, report.Escape(problem.Error()))
		}
	}
	for _, registry := range e.registries {
		if registry.problem != nil {
			notices = append(notices, report.Escape(registry.problem.Error()))
		}
	}
	return notices
}

// Notices lists, one sentence each, what has cost frames or names so far.
func (e *Engine) Notices() []string {
	notices := e.Unsupported()
	for _, warning := range slices.Concat(e.sideFiles.Warnings(), e.SourceMaps.Warnings) {
		notices = append(notices, report.Escape(warning))
	}
	for _, problem := range e.Space.Debug.Finder.Problems() {
		notices = append(notices, report.Escape(problem))
	}
	if err := e.Space.SkippedServer(); err != nil {
		notices = append(notices, report.Escape(err.Error()))
	}
	return notices
}

// Warnings lists, one sentence each, what may have cost these stacks frames or names.
func (e *Engine) Warnings(lists ...[]report.Stack) []string {
	warnings := e.Notices()
	if err := e.Space.Err(); err != nil {
		warnings = append(warnings, "the mappings are unknown: "+err.Error())
	}
	needed := map[*object.Module]bool{}
	for stack := range report.Distinct(lists) {
		for _, frame := range stack.Frames {
			needed[frame.Module] = true
		}
	}
	for _, module := range e.Space.Modules() {
		if needed[module] && module.FileErr() != nil {
			warnings = append(warnings, whyMissing(module))
		}
		if err := module.DebugErr(); err != nil && needed[module] {
			warnings = append(warnings, err.Error())
		}
	}
	return distinct(warnings)
}

// MissingFiles lists, one sentence each, the modules whose file was needed and not found.
func (e *Engine) MissingFiles() []string {
	var notices []string
	for _, module := range e.Space.Modules() {
		if module.FileErr() != nil {
			notices = append(notices, report.Escape(whyMissing(module)))
		}
	}
	return distinct(notices)
}

// RoutineSignals maps each signal that a runtime takes in normal work to the runtime's name.
func (e *Engine) RoutineSignals() map[string]string {
	signals := map[string]string{}
	for _, runtime := range e.recognised {
		if info := runtime.Info(); info.RoutineSignal != "" {
			signals[info.RoutineSignal] = info.Name
		}
	}
	return signals
}
