package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/unwind"
)

func describe(info unwind.Info) string {
	return report.Escape(strings.TrimSpace(info.Name+" "+info.Version) + " in " + info.Module)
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
			summary, fields := versioned.Layout()
			fmt.Fprintf(&text, "Layout: %s\n", report.Escape(summary))
			for _, line := range fields.Describe() {
				fmt.Fprintf(&text, "  %s\n", report.Escape(line))
			}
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

// HasRuntime reports whether any known runtime or descriptor was found.
func (e *Engine) HasRuntime() bool { return len(e.found()) > 0 }

// HasDescriptors reports whether any descriptor is in use.
func (e *Engine) HasDescriptors() bool { return len(e.described) > 0 }
