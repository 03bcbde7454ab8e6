package faults

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
	"github.com/jitbt/jitbt/internal/value"
)

// How far a walk looks inside its calls.
const (
	mostOpened = 6
	mostParts  = 6
	mostDepth  = 2
)

// An inside is what was found within one call.
type inside struct {
	// texts has each value by its path, and the source's hash.
	texts map[string]string
	// counts has the length of each list of variables or parts that claims to be whole.
	counts map[string]int
}

// lookInside opens the variables and the source of the innermost script calls, and returns them by their places.
func lookInside(e *engine.Engine, thread target.Thread) map[string]*inside {
	found, mem := map[string]*inside{}, e.Space.Mem
	walked := unwind.ThreadOf(e.Space.Arch, thread.ID, &thread.Regs)
	walk, merge := e.Walker.StartThread(walked, thread.Regs, true), e.Walker.Merge(walked)
	for steps := 0; steps < 100 && len(found) < mostOpened && walk.Next(); steps++ {
		calls := e.Calls(walk.Frame(), merge)
		for i, call := range calls {
			if !call.IsScript() || len(found) == mostOpened {
				continue
			}
			in := &inside{map[string]string{}, map[string]int{}}
			found[fmt.Sprintf("%s:%d, call %d of %d at sp %v", call.Function, call.Line, i, len(calls), walk.Frame().SP)] = in
			var args []value.Variable
			if mem.TrackReadFaults(func() { args = call.Args() }) == nil {
				in.addAll(mem, "argument ", args, 0)
			}
			locals, err := call.Locals(mem)
			if in.addAll(mem, "local ", locals, 0); err == nil {
				in.counts["the locals"] = len(locals)
			}
			in.addSource(mem, &call)
		}
	}
	return found
}

func (in *inside) addSource(mem *target.Memory, call *unwind.Call) {
	if call.Column != 0 {
		in.texts["the column"] = fmt.Sprint(call.Column)
	}
	var source unwind.SourceText
	var err error
	if call.Source != nil && mem.TrackReadFaults(func() { source, err = call.Source.Text() }) == nil && err == nil {
		in.texts["the source"] = fmt.Sprintf("%x +%d", sha256.Sum256([]byte(source.Text)), source.LineOffset)
	}
}

func (in *inside) addAll(mem *target.Memory, prefix string, variables []value.Variable, depth int) {
	for _, variable := range variables[:min(len(variables), 2*mostParts)] {
		path := prefix + variable.Name
		if _, isHidden := in.texts[path]; isHidden {
			continue
		}
		// Whether an empty pair of braces is honest is for the counts to say.
		in.texts[path], _, _ = strings.Cut(value.Printer{Mem: mem, Chars: value.MaxChars}.Print(variable.Value), " {")
		contents, err := value.Open(mem, variable.Value)
		if err != nil || depth == mostDepth || !contents.HasParts() {
			continue
		}
		var parts []value.Variable
		err = contents.Parts(mem, 0, func(part value.Part) bool {
			parts = append(parts, part.Variable)
			return len(parts) < mostParts
		})
		if in.addAll(mem, path+".", parts, depth+1); err == nil {
			in.counts[path] = len(parts)
		}
	}
}

// unnamed is a path in which a name or a key has given way to a position or a stand-in.
var unnamed = regexp.MustCompile(`arguments\[\d|slot\d|@entry|<unavailable>|<string of length|\.\.\.`)

// checkInsides wants each value to be the clean one or to say that it is not known, and no list to be short in silence.
func checkInsides(got, clean map[string]*inside) error {
	for _, place := range slices.Sorted(maps.Keys(got)) {
		in, want := got[place], clean[place]
		if want == nil {
			continue // the stacks' own check speaks of that
		}
		for _, path := range slices.Sorted(maps.Keys(in.texts)) {
			text := in.texts[path]
			wanted, isKnown := want.texts[path]
			// An object whose parts cannot be listed has its class, but no length or pattern.
			isBare := !in.isWhole(path) && (strings.HasPrefix(wanted, text+"(") || text == "RegExp" && strings.HasPrefix(wanted, "/"))
			if isKnown && text != wanted && !isBare && !vague.MatchString(text) && !isStartOf(text, wanted) && !strings.HasPrefix(wanted, "<un") {
				return fmt.Errorf("wrong value: %s is %s, not %s (%s)", path, text, wanted, place)
			}
			if owner := path[:max(0, strings.LastIndexByte(path, '.'))]; !isKnown && !unnamed.MatchString(path) && want.isWhole(owner) {
				return fmt.Errorf("invented part: %s is %s (%s)", path, text, place)
			}
		}
		for _, path := range slices.Sorted(maps.Keys(in.counts)) {
			if in.counts[path] < want.counts[path] {
				return fmt.Errorf("silently missing parts: %s has %d of %d (%s)", path, in.counts[path], want.counts[path], place)
			}
		}
	}
	return nil
}

func (in *inside) isWhole(path string) bool {
	_, isWhole := in.counts[path]
	return isWhole
}
