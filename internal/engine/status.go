package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

func describe(info unwind.Info) string {
	return report.Escape(strings.TrimSpace(info.Name+" "+info.Version) + " in " + info.Module)
}

// found lists the runtimes that are particular to this process.
func (e *Engine) found() []unwind.Runtime { return slices.Concat(e.described, e.recognised) }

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
	for _, warning := range e.sideFiles.Warnings() {
		notices = append(notices, report.Escape(warning))
	}
	return notices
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

// MissingFiles lists, one sentence each, the modules whose file was needed and not found.
func (e *Engine) MissingFiles() []string {
	var notices []string
	for _, module := range e.Space.Modules() {
		if err := module.FileErr(); err != nil {
			notices = append(notices, report.Escape(err.Error()))
		}
	}
	return notices
}

// Warnings lists, one sentence each, what may have cost these stacks frames or names.
func (e *Engine) Warnings(stacks []report.Stack) []string {
	warnings := e.Notices()
	if err := e.Space.Err(); err != nil {
		warnings = append(warnings, "the mappings are unknown: "+err.Error())
	}
	needed := map[*object.Module]bool{}
	for _, stack := range stacks {
		for _, frame := range stack.Frames {
			needed[frame.Module] = true
		}
	}
	for _, module := range e.Space.Modules() {
		for _, err := range []error{module.FileErr(), module.DebugErr()} {
			if err != nil && needed[module] {
				warnings = append(warnings, err.Error())
			}
		}
	}
	return warnings
}

// Status says what was found in the process, and what is unsupported.
func (e *Engine) Status() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Architecture: %s\nModules: %d\n", e.Space.Arch.Name, len(e.Space.Modules()))
	if err := e.Space.Err(); err != nil {
		fmt.Fprintf(&text, "The mappings are unknown: %s\n", report.Escape(err.Error()))
	}
	for _, runtime := range e.found() {
		fmt.Fprintf(&text, "Runtime: %s\n", describe(runtime.Info()))
		if versioned, ok := runtime.(unwind.Versioned); ok {
			fmt.Fprintf(&text, "Layout: %s\n", report.Escape(versioned.LayoutOrigin()))
		}
	}
	if len(e.found()) == 0 {
		text.WriteString("No runtime found.\n")
	}
	for _, line := range slices.Concat(e.registered.Status(), e.sideFiles.Status()) {
		fmt.Fprintln(&text, report.Escape(line))
	}
	if e.options.NoGuess {
		text.WriteString("Guessing is off.\n")
	}
	for _, notice := range e.Unsupported() {
		fmt.Fprintf(&text, "Unsupported: %s\n", notice)
	}
	for _, notice := range e.MissingFiles() {
		fmt.Fprintf(&text, "Missing: %s\n", notice)
	}
	return text.String()
}
