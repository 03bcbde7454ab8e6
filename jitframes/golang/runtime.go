package golang

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/layout"
	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

type addr = target.Addr

const runtimeName = "go"

// A runtime is the Go code of one module.
type runtime struct {
	space  *object.Space
	mem    *target.Memory
	module *object.Module
	info   unwind.Info
	// version has a column unless the release is unknown.
	version layout.Table
	// buildInfo is where the search for the module data starts.
	buildInfo addr

	// These are kept once they are found, and looked for anew at each stop until then.
	text    *text
	fields  *fields
	globals globals

	foundText   target.Memo[error]
	foundFields target.Memo[*fields]
	threads     target.Memo[threadList]
	reasons     target.Cache[uint8, string]
	places      map[addr]*place
	// rehearsed has what a rehearsal has read of each goroutine.
	rehearsed map[addr]target.Footprint
}

// Detector finds the modules that have Go's build information.
var Detector = unwind.Detector{Section: buildInfoSection, Detect: detect, SwitchCalls: switchCalls}

const buildInfoSection, buildInfoMagic = ".go.buildinfo", "\xff Go buildinf:"

var release = lazy.Regexp(`go(1\.(\d+)\S*)`)

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	info, at := findBuildInfo(space, module)
	if info == nil {
		return nil
	}
	r := &runtime{space: space, mem: space.Mem, module: module, buildInfo: at, places: map[addr]*place{}}
	r.info = unwind.Info{Name: runtimeName, Module: module.Path}
	if match := release().FindSubmatch(versionText(space.Mem, info)); match != nil {
		minor, _ := strconv.Atoi(string(match[2]))
		r.info.Version, r.version = string(match[1]), layout.TableFor(fmt.Sprint("1.", minor), versions...)
	}
	switch {
	case space.Arch != target.AMD64:
		r.info.Unsupported = fmt.Sprintf("it is not supported on %s, so a stack stops at Go code that has no DWARF", space.Arch.Name)
	case !r.version.Known():
		r.info.Unsupported = fmt.Sprintf("this version is not supported (%s to %s are), so a stack stops where it changes to another, "+
			"inlined calls are unknown and goroutines are not listed", versions[0], versions[len(versions)-1])
	}
	return r
}

// findBuildInfo falls back on the start of the data, for a module that has no file or no section headers.
func findBuildInfo(space *object.Space, module *object.Module) (info []byte, at addr) {
	const reach = 64 << 10
	if info, at = module.Section(buildInfoSection); info == nil {
		var end addr
		at, end = module.Data()
		info, _ = space.Mem.Bytes(at, int(min(end-at, reach)))
	}
	offset := bytes.Index(info, []byte(buildInfoMagic))
	if offset < 0 {
		return nil, 0
	}
	return info[offset:], at + addr(offset)
}

// versionText follows the header, or before 1.18 is a string to which that points.
func versionText(mem *target.Memory, info []byte) []byte {
	const flagsAt, headerSize, isInline, longest = 15, 32, 2, 200
	c := decode.At(info, flagsAt)
	if c.U8()&isInline != 0 {
		c.Seek(headerSize)
		return c.Bytes(min(c.ULEB(), longest))
	}
	in, header := mem.Reader(), addr(c.Uint(target.WordSize))
	return in.Bytes(in.Word(header), int(min(in.Word(header+target.WordSize), longest)))
}

func (r *runtime) Info() unwind.Info { return r.info }

// Owns takes the functions of the table, but for the signal trampoline, which every unwinder knows.
// Without a table it takes all that nothing else describes, since a guess may pass a change of stacks.
func (r *runtime) Owns(pc addr) bool {
	if !r.module.Contains(pc) || !r.module.HasCode(pc) {
		return false
	}
	if r.findText() != nil {
		_, err := r.module.FrameEntry(pc)
		code, start := r.module.Section(".text")
		return err != nil && (code == nil || pc-start < addr(len(code)))
	}
	at := r.placeOf(pc)
	return at != nil && at.role != signalReturn
}

// Prepare implements unwind.Preparer.
func (r *runtime) Prepare() {
	if r.findText() == nil && r.version.Known() {
		r.layout()
		r.threadList()
	}
}

// Layout implements unwind.Versioned.
func (r *runtime) Layout() (string, *layout.Set) {
	if err := r.findText(); err != nil || !r.version.Known() {
		return cmp.Or(err, errUnknownVersion).Error(), nil
	}
	return "from " + string(ownTypes), &r.layout().Set
}
