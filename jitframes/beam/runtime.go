package beam

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

const runtimeName = "beam"

// A runtime is one emulator.
type runtime struct {
	convention
	space    *object.Space
	mem      *target.Memory
	emulator *object.Module
	info     unwind.Info
	fields   fields

	// These never change once they are found.
	descriptor, processTable, atomTable target.Addr
	dirtyLoop                           *decode.Range[target.Addr]
	schedulerReturns                    map[target.Addr]schedulerReturn

	listed target.Memo[*codeList]
	probed target.Memo[error]
	places target.Cache[target.Addr, *place]
	calls  target.Cache[site, []unwind.Call]
	files  target.Cache[target.Addr, fileName]
}

// Detector finds the emulator by a function that it must export to NIFs.
var Detector = unwind.Detector{Symbol: atomReader, Detect: detect}

// banner matches the format of the line with which the emulator starts.
var banner = lazy.Regexp(`^Erlang/OTP (\d+)[^\x00\[]*\[erts-([\w.-]+)\]([^\x00]*)`)

func detect(space *object.Space, module *object.Module) unwind.Runtime {
	r := &runtime{space: space, mem: space.Mem, emulator: module, schedulerReturns: map[target.Addr]schedulerReturn{}}
	data, _ := module.Section(".data")
	release, erts, features := describeBuild(data)
	if release == 0 {
		release, erts, features = describeBuild(module.Constants())
	}
	r.info = unwind.Info{Name: runtimeName, Module: module.Path}
	if release != 0 {
		r.info.Version = fmt.Sprintf("%d (erts %s)", release, erts)
	}
	r.fields.init(release)

	var ported bool
	if r.convention, ported = conventions[space.Arch]; !ported {
		return &unwind.NotPorted{Space: space, Runtime: r}
	}
	const notRead = ", so Erlang calls are not read"
	switch {
	case release == 0:
		r.info.Unsupported = "its version was not found" + notRead
	case !r.fields.table.Known():
		r.info.Unsupported = fmt.Sprintf("OTP %d is an unknown version%s", release, notRead)
	case !bytes.Contains(features, []byte("[jit:ns")):
		r.info.Unsupported = "this build has no JIT that runs on the native stack" + notRead
	case bytes.Contains(features, []byte("debug-compiled")), bytes.Contains(features, []byte("[lock-")):
		r.info.Unsupported = "a build that checks or counts locks has another layout" + notRead
	}
	return r
}

// describeBuild reads the banner. release is zero if there is none.
func describeBuild(constants []byte) (release int, erts string, features []byte) {
	const opening, longest = "Erlang/OTP ", 512
	for {
		at := bytes.Index(constants, []byte(opening))
		if at < 0 {
			return 0, "", nil
		}
		if match := banner().FindSubmatch(constants[at:min(at+longest, len(constants))]); match != nil {
			release, _ = strconv.Atoi(string(match[1]))
			return release, string(match[2]), match[3]
		}
		constants = constants[at+len(opening):]
	}
}

func (r *runtime) Info() unwind.Info { return r.info }

// Owns takes the listed code, and the loop of the dirty schedulers. Where the list cannot
// be read it takes all generated code, since a guess there would find stale frames.
func (r *runtime) Owns(pc target.Addr) bool {
	if module := r.space.Module(pc); module != nil {
		return module == r.emulator && r.info.Unsupported == "" && r.inDirtyLoop(pc)
	}
	if r.info.Unsupported != "" {
		return r.space.IsGenerated(pc)
	}
	return r.placeOf(pc).module != nil || r.code().err != nil && r.space.IsGenerated(pc)
}

// ready says why no stack can be read, if none can.
func (r *runtime) ready() error {
	if r.info.Unsupported != "" {
		return errors.New("unsupported BEAM: " + r.info.Unsupported)
	}
	return r.probed.Get(r.mem, r.probe)
}
