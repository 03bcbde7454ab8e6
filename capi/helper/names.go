package main

import (
	"bytes"
	"cmp"
	"fmt"
	"unsafe"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

// name answers a request with calls, or with the text of a backtrace.
func (s *server) name(r *request) (result outcome, err error) {
	if r.count > limits.Frames {
		return result, fmt.Errorf("a trace may have up to %d addresses", limits.Frames)
	}
	pcs := make([]target.Addr, r.count)
	if err := s.program.ReadAt(bytesOf(pcs...), r.address); err != nil {
		return result, fmt.Errorf("cannot read the addresses: %w", err)
	}
	stack := s.engine.Resolve(pcs)
	if r.kind == askResolve {
		calls, texts := listCalls(stack)
		answer(bytesOf(calls...), texts)
		result.calls = len(calls)
	} else {
		var text bytes.Buffer
		if err := report.WriteText(&text, &report.Report{Stacks: []report.Stack{stack}}, report.Options{}); err != nil {
			return result, err
		}
		answer(text.Bytes())
	}
	result.limitation = whyUnnamed(stack)
	return result, s.program.files.problem()
}

// listCalls returns the calls, and the strings that follow them in the answer.
func listCalls(stack report.Stack) (calls []listedCall, texts []byte) {
	count := 0
	for _, frame := range stack.Frames {
		count += len(frame.Calls)
	}
	offsets := map[string]uint64{"": 0}
	offsetOf := func(text string) uint64 {
		if _, known := offsets[text]; !known {
			offsets[text] = uint64(count*int(unsafe.Sizeof(listedCall{})) + len(texts))
			texts = append(append(texts, text...), 0)
		}
		return offsets[text]
	}
	for i, frame := range stack.Frames {
		for _, call := range frame.Calls {
			if call.Internal {
				call.Function = report.Title(&call)
			}
			listed := listedCall{index: uint64(i), pc: frame.PC, function: offsetOf(call.Function), file: offsetOf(call.File), line: int32(call.Line)}
			listed.note = offsetOf(report.Note(&call))
			if frame.Module != nil && frame.Module.HasCode(frame.LookupPC) {
				listed.module = offsetOf(frame.Module.Path)
			}
			if call.Inlined {
				listed.inlined = 1
			}
			calls = append(calls, listed)
		}
	}
	return calls, texts
}

// whyUnnamed says which file is to blame for a frame without a line, if any is.
func whyUnnamed(stack report.Stack) error {
	for _, frame := range stack.Frames {
		if frame.Module == nil || len(frame.Calls) > 0 && frame.Calls[0].File != "" {
			continue
		}
		if err := cmp.Or(frame.Module.FileErr(), frame.Module.DebugErr()); err != nil {
			return fmt.Errorf("names are missing: %w", err)
		}
	}
	return nil
}
