package report

import (
	"path"
	"slices"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/unwind"
)

// systemLibrary matches the files through which any program starts, waits, throws and calls back.
var systemLibrary = lazy.Regexp(`^(?:(?:libc|libpthread|libstdc\+\+|libc\+\+|libc\+\+abi|libgcc_s|libffi|libjli)[.-]|ld-)`)

var (
	// standardFunction and standardFile match a language's own library, and addedFile what is installed beside that.
	standardFunction = lazy.Regexp(`^(?:java|javax|jdk|sun|com\.sun|System|Interop)\.`)
	standardFile     = lazy.Regexp(`^(?:node:|self-hosted$|<frozen )|/lib(?:64)?/python3\.\d+t?/`)
	addedFile        = lazy.Regexp(`/(?:site|dist)-packages/`)
	// standardPackage matches the packages of Go's own library through which a goroutine waits.
	standardPackage = lazy.Regexp(`^(?:runtime|internal|syscall|os|sync|time|net|io|bufio|crypto|context|database|encoding|fmt|log|reflect|vendor)[./]`)
	// standardLibrary matches the native half of those.
	standardLibrary = lazy.Regexp(`/(?:lib(?:java|net|nio|uv)\.so[.\d]*|lib-dynload/[^/]*)$`)

	// housekeeping matches the loops of the script threads that a runtime starts for itself.
	housekeeping = lazy.Regexp(`^(?:java\.lang\.ref\.(?:Reference\$ReferenceHandler|Finalizer\$FinalizerThread)|jdk\.internal\.ref\.CleanerImpl)\.run$|^runtime\.(?:sysmon|schedule|templateThread)$|^os/signal\.loop$`)
	// goPlumbing matches where Go starts a goroutine, and crosses to C and back.
	goPlumbing = lazy.Regexp(`^(?:runtime\.(?:goexit|main|asmcgocall|cgocall\w*)$|crosscall2$|_cgoexp_)`)
	// eventLoop matches where a program waits between its callbacks.
	eventLoop = lazy.Regexp(`^node::SpinEventLoop`)
	// waitingCall matches the inner steps of any wait in Java and Go.
	waitingCall = lazy.Regexp(`^(?:jdk\.internal\.|sun\.|java\.util\.concurrent\.(?:locks\.|ForkJoinPool\.\w*[mM]anagedBlock)|java\.lang\.(?:Object|Thread)\.|runtime\.(?:gopark|selectgo|chanrecv|chansend|netpollblock|semacquire|notetsleepg)|internal/poll\.)`)
	// systemPrefix matches what glibc puts before the name under which it exports a function.
	systemPrefix = lazy.Regexp(`^(?:__GI_)?_*(?:libc_)?`)
)

const goRuntime = "go"

func isScriptRow(row Row) bool { return row.Call.IsScript() }

// isStandardRow reports whether a call is of a language's own library.
func isStandardRow(row Row) bool {
	call := row.Call
	if call.Runtime == goRuntime {
		return standardPackage().MatchString(call.Function)
	}
	return isScriptRow(row) && (standardFunction().MatchString(call.Function) || standardFile().MatchString(call.File) && !addedFile().MatchString(call.File))
}

func isSystemRow(row Row) bool {
	return row.Call.Runtime == "" && row.Frame.Module != nil && systemLibrary().MatchString(path.Base(row.Frame.Module.Path))
}

// isPlumbing reports whether a call is a runtime's own or the system's. One that
// says that frames or calls may be missing never is.
func (r *Report) isPlumbing(row Row) bool {
	switch call := row.Call; {
	case call.Runtime == goRuntime && goPlumbing().MatchString(call.Function):
		return true
	case call.IsScript(), row.Frame.Signal, unwind.IsGap(*call), call.IsUnsureOf(unwind.ScriptCalls):
		return false
	case call.Internal:
		return true
	}
	return isSystemRow(row) || row.Frame.Module != nil && len(r.RuntimeFiles) > 0 &&
		(slices.Contains(r.RuntimeFiles, row.Frame.Module.Path) || standardLibrary().MatchString(row.Frame.Module.Path))
}

// withoutPlumbing drops that from a stack with script calls. It keeps the native functions
// that the innermost of those has called, but for a runtime's inlined ones.
func (r *Report) withoutPlumbing(rows []Row) (kept []Row) {
	innermost := slices.IndexFunc(rows, isScriptRow)
	if innermost < 0 {
		return rows
	}
	for i, row := range rows {
		if i < innermost && !row.Call.Inlined && (i == 0 || !row.Call.Internal) || !r.isPlumbing(row) {
			kept = append(kept, row)
		}
	}
	return kept
}
