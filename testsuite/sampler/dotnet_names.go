package sampler

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

// methodNames has .NET's own name for each piece of its code.
type methodNames struct {
	decode.Index[target.Addr, string]
}

// readMethodNames reads the jitdump in dir by itself, so that the answer owes nothing to jitbt.
func readMethodNames(dir string) (*methodNames, error) {
	const headerSize, codeLoad, addressAt, nameAt = 40, 0, 32, 56
	names := new(methodNames)
	paths, _ := filepath.Glob(filepath.Join(dir, "jit-*.dump"))
	if len(paths) != 1 {
		return names, errors.New("the runtime wrote no jitdump")
	}
	data, err := os.ReadFile(paths[0])
	for in := decode.At(data, headerSize); in.More(); {
		head := in
		kind, size := head.Uint(4), head.Uint(4)
		if record := in.Bytes(max(size, 1)); kind == codeLoad && len(record) > nameAt {
			fields := decode.At(record, addressAt)
			start := target.Addr(fields.Uint(8))
			name, _, _ := bytes.Cut(record[nameAt:], []byte{0})
			names.Add(start, start+target.Addr(fields.Uint(8)), string(name))
		}
	}
	return names, err
}

// signature finds the type and the method in the likes of "void [System.Linq] N.Outer`1+Inner[System.__Canon]::Run(int32)[PreJIT]".
var signature = regexp.MustCompile(`\[[\w. ]+\] ([^\[ ]+?)(?:\[.*\])?::(.*?)\(`)

// check wants every managed frame to have the runtime's name for its code.
func (names *methodNames) check(walk report.Stack) error {
	for _, frame := range walk.Frames {
		for _, call := range frame.Calls {
			if !call.IsScript() {
				continue
			}
			entry, isListed := names.Find(frame.LookupPC)
			if !isListed && call.Kind == "r2r" && call.Function != "" {
				continue // the list lacks the precompiled wrappers of imported functions
			}
			want := "nothing"
			if m := signature.FindStringSubmatch(entry.Value); m != nil {
				want = strings.TrimPrefix(strings.ReplaceAll(m[1], "+", ".")+"."+m[2], "dynamicClass.")
			}
			if call.Function != want {
				return fmt.Errorf("%v is %s, and the runtime says %q", frame.PC, report.Describe(&call), entry.Value)
			}
		}
	}
	return nil
}
