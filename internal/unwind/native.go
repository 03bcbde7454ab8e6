package unwind

import (
	"errors"
	"fmt"

	"github.com/jitbt/jitbt/dwarfcfi"
	"github.com/jitbt/jitbt/internal/target"
)

// nativeWays are tried in order on a frame that no runtime unwinds.
var nativeWays = []struct {
	via    Via
	unwind func(*Walker, *Step) error
}{
	{ViaCFI, (*Walker).unwindByCFI},
}

// maxCachedRules bounds the cache of rules at some tens of megabytes.
const maxCachedRules = 1 << 17

// nativeRules caches finished rules by pc, for one version of the module list.
type nativeRules struct {
	version int
	byPC    map[target.Addr]*nativeRule
}

type nativeRule struct {
	Rule
	err error
}

func (w *Walker) nativeRule(pc target.Addr) *nativeRule {
	cache := &w.native
	if cache.byPC == nil || cache.version != w.Space.Version() || len(cache.byPC) > maxCachedRules {
		cache.byPC, cache.version = map[target.Addr]*nativeRule{}, w.Space.Version()
	}
	rule := cache.byPC[pc]
	if rule == nil {
		rule = new(nativeRule)
		rule.Rule, rule.err = w.findRule(pc)
		cache.byPC[pc] = rule
	}
	return rule
}

func (w *Walker) findRule(pc target.Addr) (rule Rule, err error) {
	module := w.Space.Module(pc)
	if module == nil {
		return rule, ErrDeclined
	}
	entry, err := module.FrameEntry(pc)
	if errors.Is(err, dwarfcfi.ErrNoEntry) {
		return rule, ErrDeclined
	}
	if err == nil {
		rule, err = NewRule(entry, pc, module.Bias)
	}
	if err != nil {
		return rule, fmt.Errorf("damaged unwind information in %s: %w", module.Path, err)
	}
	return rule, nil
}

func (w *Walker) unwindByCFI(step *Step) error {
	rule := w.nativeRule(step.Frame.LookupPC())
	if rule.err != nil {
		return rule.err
	}
	return rule.Apply(step)
}

// whyUnknown explains a frame that every way of unwinding declined.
func (w *Walker) whyUnknown(frame *Frame) error {
	module := w.Space.Module(frame.LookupPC())
	switch {
	case module != nil && module.FileErr() != nil:
		return fmt.Errorf("no unwind information for %v: %w", frame.PC, module.FileErr())
	case module != nil:
		return fmt.Errorf("no unwind information for %v in %s", frame.PC, module.Path)
	case w.Space.IsCode(frame.LookupPC()):
		return fmt.Errorf("nothing describes the generated code at %v", frame.PC)
	}
	return fmt.Errorf("%v is not code", frame.PC)
}
