// The helper is the process in which the engine works for libjitbt.so. A Go runtime ends its
// process when threads or memory run out, so it cannot live in the program itself. The library
// starts the helper with the program's id, and talks to it as ../protocol.h says.
package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
)

// maxParallel keeps the number of Go's threads small on a large machine.
const maxParallel = 4

func main() {
	if kind, _ := unix.GetsockoptInt(helperSocket, unix.SOL_SOCKET, unix.SO_TYPE); kind != unix.SOCK_SEQPACKET || len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "jitbt-helper is a part of libjitbt.so, which starts it when needed.")
		os.Exit(2)
	}
	settle()
	programID, _ := strconv.Atoi(os.Args[1])
	programFD, err := unix.PidfdOpen(programID, 0)
	if err != nil {
		programFD = -1
	}
	s := &server{program: new(program)}
	target.Broker = s.program.files.open
	for {
		s.serve(nextRequest(programFD))
	}
}

// settle lets go of what the helper has inherited.
func settle() {
	unix.Close(helperImage)
	_ = os.WriteFile("/proc/self/comm", []byte("jitbt-helper"), 0)
	// If memory runs out, the kernel should end the helper and not the program.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	_ = os.Chdir("/")
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxParallel))
	limits.PaceCollector()
	dropPrivileges()
}

// A server does one job after another.
type server struct {
	program *program
	// engine is nil until a job needs it, and again when what it has cached cannot be trusted.
	engine *engine.Engine
	// loads and unloads count the libraries that engine knows of.
	loads, unloads uint64
	rules          ruleBook
	published      published
}

// An outcome is how a job ended that did not fail.
type outcome struct {
	calls int
	// limitation says why the answer is not whole.
	limitation error
}

func (s *server) serve(r *request) {
	stop := keepAlive()
	var result outcome
	panicked := true
	err := engine.Guard(func() (err error) {
		result, err = s.do(r)
		panicked = false
		return err
	})
	if panicked {
		s.closeEngine()
	}
	stop()
	var failed uint64
	var reason string
	if err != nil {
		failed = 1
	}
	if err = cmp.Or(err, result.limitation); err != nil {
		reason = report.Escape(err.Error())
	}
	say(sayDone, failed, uint64(result.calls), []byte(reason[:min(len(reason), maxBody)]))
}

func (s *server) do(r *request) (outcome, error) {
	s.program.request = r
	if r.kind == askCheckDescriptor {
		return outcome{}, checkDescriptor(target.NewMemory(s.program.ReadAt), r)
	}
	s.updateEngine(r)
	switch r.kind {
	case askCapture:
		return s.capture(r)
	case askPrepare:
		return outcome{}, s.prepare(r)
	default:
		return s.name(r)
	}
}

// updateEngine has the engine see the process as it is now.
func (s *server) updateEngine(r *request) {
	if s.engine != nil && s.program.files.areStale(r.user, len(s.engine.Space.Modules())) {
		s.closeEngine()
	}
	if s.program.files.user = r.user; s.engine == nil {
		s.engine, s.loads, s.unloads = engine.Open(s.program, engine.Options{}), r.loads, r.unloads
		return
	}
	if s.engine.Invalidate(); r.unloads != s.unloads {
		s.engine.Space.DoubtUnidentified()
	}
	if r.loads != s.loads || r.unloads != s.unloads {
		s.engine.Refresh()
	}
	s.loads, s.unloads = r.loads, r.unloads
}

func (s *server) closeEngine() {
	if s.engine != nil {
		s.engine.Close()
	}
	s.engine, s.published = nil, published{}
	s.program.files.forget()
}
