package descriptor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// firstArch is the one for which a file was written, unless it shows otherwise.
var firstArch = target.AMD64

// A reading is a descriptor as read for one architecture. It is of use only if err is nil.
type reading struct {
	*description
	err error
}

// load reads a descriptor for each architecture, since each has its own names. It
// must be sound for one at least, and for all that its "arch" keys list.
func load(path string, root *node) (*Descriptor, error) {
	d := &Descriptor{Path: path, readings: map[*target.Arch]reading{}}
	var loaders []*loader
	for _, arch := range target.Arches {
		l := loadFor(arch, path, root)
		d.readings[arch], loaders = reading{l.description, l.err}, append(loaders, l)
	}
	for _, l := range loaders {
		switch {
		case l.err == nil || !l.named[l.arch]:
		case len(d.archNames()) > 0:
			return nil, fmt.Errorf("%w (as read for %s)", l.err, l.arch.Name)
		default:
			return nil, l.err
		}
		l.assumed = l.arch != firstArch && !l.named[l.arch] && d.readings[firstArch].err == nil
	}
	if len(d.archNames()) == 0 {
		// The reading that got furthest is the one that the author meant.
		return nil, slices.MaxFunc(loaders, func(a, b *loader) int { return a.accepted - b.accepted }).err
	}
	return d, nil
}

func (d *Descriptor) archNames() (names []string) {
	for _, arch := range target.Arches {
		if d.readings[arch].err == nil {
			names = append(names, arch.Name)
		}
	}
	return names
}

// Scope names the architectures that the descriptor is for.
func (d *Descriptor) Scope() string { return strings.Join(d.archNames(), " and ") }

// Fits returns nil if the descriptor is for arch, and otherwise says why not.
func (d *Descriptor) Fits(arch *target.Arch) error {
	if err := d.readings[arch].err; err != nil {
		return fmt.Errorf("%s: not used, as it is for %s and the process is %s (%w)", d.Path, d.Scope(), arch.Name, err)
	}
	return nil
}

// loadArches checks the "arch" keys of the file and of its rules.
func (l *loader) loadArches(root *node) {
	l.named = map[*target.Arch]bool{}
	for _, n := range append([]*node{root}, l.sections(root.get("frame"))...) {
		for _, arch := range l.arches(n) {
			l.named[arch] = true
		}
	}
	if !l.isFor(root) {
		l.fail(root.get("arch"), "arch does not list %s", l.arch.Name)
	}
}

// isFor reports whether a table's "arch", if it has one, lists the architecture being read.
func (l *loader) isFor(table *node) bool {
	listed := l.arches(table)
	return len(listed) == 0 || slices.Contains(listed, l.arch)
}

// arches returns what a table's "arch" lists: one name, or several.
func (l *loader) arches(table *node) (listed []*target.Arch) {
	key := table.get("arch")
	for _, n := range l.sections(key) {
		name := l.plain(n)
		if arch := target.FindArch(func(a *target.Arch) bool { return a.Name == name }); arch != nil {
			listed = append(listed, arch)
		}
	}
	if key != nil && len(listed) != max(1, len(key.children)) {
		var names []string
		for _, arch := range target.Arches {
			names = append(names, strconv.Quote(arch.Name))
		}
		l.fail(key, "arch must be %s, or a list of these", strings.Join(names, " or "))
	}
	return listed
}

// checkAssumed refuses a caller that no call can have made, since the same names
// may have been meant for the frames of another architecture.
func (r *runtime) checkAssumed(applied *rule, pc, sp target.Addr) error {
	if unwind.IsReturnAddress(r.space, pc) && (sp%target.StackAlignment == 0 || r.Owns(pc-1)) {
		return nil
	}
	return applied.errorf("the rule gives pc %v and sp %v, which no call leads to, so it may be meant for %s; if not, add arch = %q",
		pc, sp, firstArch.Name, r.arch.Name)
}

// unused stands for a descriptor in a process of another architecture.
type unused unwind.Info

func (u unused) Info() unwind.Info { return unwind.Info(u) }
