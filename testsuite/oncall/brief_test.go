package oncall

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/skip"
	"github.com/jitbt/jitbt/testsuite/tomcat"
)

const javaHome = "/usr/lib/jvm/java-17-openjdk-" + runtime.GOARCH

// checkScreen requires that a text fits one, and has a line for each pattern, in that order.
func checkScreen(t *testing.T, text string, patterns ...string) {
	t.Helper()
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), harness.ProgramsDir, "/srv"), "\n")
	if len(lines) > screenLines {
		t.Errorf("there are %d lines", len(lines))
	}
	for _, line := range lines {
		if len(line) > screenColumns {
			t.Errorf("this is too long: %s", line)
		}
		if len(patterns) > 0 && regexp.MustCompile(patterns[0]).MatchString(line) {
			patterns = patterns[1:]
		}
	}
	if len(patterns) > 0 {
		t.Errorf("no line in its place matches %s", patterns[0])
	}
	t.Log("\n" + text)
}

const leftOut = `^Frames are left out`

// allowCore lets a process that is running write one.
func allowCore(t *testing.T, pid int) {
	if err := unix.Prlimit(pid, unix.RLIMIT_CORE, harness.CoreLimit(t), nil); err != nil {
		t.Fatal(err)
	}
}

func TestTomcat(t *testing.T) {
	server := tomcat.Start(t, javaHome, harness.Program("shop.jsp"))
	pid := strconv.Itoa(server.Process.Pid)
	server.Request(t, "/shop.jsp?do=pay")
	server.Request(t, "/shop.jsp?do=refund")
	waitFor(t, filepath.Join(server.Dir, "locked"), "^$")
	var live string
	// The threads are a few instructions from their second locks.
	for range 100 {
		if live, _ = jitbt(t, 1, "pid", pid, "--brief"); strings.Contains(live, "Deadlock") {
			break
		}
	}
	const guilty, locking = `^Thread \d+ "http-nio-.*-exec-\d+", blocked on monitor`, `^#\d+ +org\.apache\.jsp\.shop_jsp\.lockBoth at shop_jsp\.java:\d+$`
	const pool = `^  \d+ threads "http-nio-.*-exec-\*": take in TaskQueue\.take at TaskQueue\.java:\d+$`
	checkScreen(t, live, `^Deadlock of 2 threads:$`, guilty, locking, guilty, locking, `^Other threads:$`, pool, leftOut)

	server = tomcat.Start(t, javaHome, harness.Program("shop.jsp"))
	allowCore(t, server.Process.Pid)
	server.Request(t, "/shop.jsp?do=crash&library="+compile(t, "crash.c", "-shared", "-fPIC"))
	_, _ = server.Process.Wait()
	crash, _ := jitbt(t, 1, "core", harness.OnlyCore(t, server.Dir), "--brief")
	checkScreen(t, crash, `^First fault: SIGSEGV, .* 0x18, `, `^Thread \d+ "http-nio-.*-exec-\d+":$`, `^#\d+ +checksum at crash\.c:\d+ <- faulted here$`,
		`Java_org_apache_jsp_shop_1jsp_verify at crash\.c`, `shop_jsp\.verify`, `shop_jsp\._jspService`, `^Other threads:$`, pool, leftOut)
}

func TestNodeCrash(t *testing.T) {
	for how, want := range map[string][]string{
		"addon": {`SIGSEGV, .* 0x18`, `^#0 +checksum at crash\.c:\d+`, `^#1 +napi_register_module_v1 `, `^#\d+ +verify at /srv/crash\.js:4$`, `handle at /srv/crash\.js`},
		"throw": {`^Uncaught in thread \d+: TypeError`, `^ +parse .*at /srv/crash\.js:7`, `^Thread \d+ "\w+":$`, `^#0 `},
		"heap":  {`SIGABRT`, `^#0 `, `^#\d+ +node::OOMErrorHandler`, `^#\d+ +hoard at /srv/crash\.js:1\d$`},
	} {
		t.Run(how, func(t *testing.T) {
			skip.Without(t, "node")
			harness.CoreLimit(t)
			cmd := exec.Command("sh", "-c", `ulimit -c $(ulimit -Hc) && exec node --abort-on-uncaught-exception --max-old-space-size=16 "$@"`, "sh",
				harness.Program("crash.js"), how, compile(t, "crash.c", "-shared", "-fPIC"))
			cmd.Dir = t.TempDir()
			_ = cmd.Run()
			out, _ := jitbt(t, 0, "core", harness.OnlyCore(t, cmd.Dir), "--brief")
			checkScreen(t, out, append(want, `^Other threads:$`, `^  \d+ threads.*: idle in the runtime$`, leftOut)...)
			if regexp.MustCompile(`0x0000|v8::Local<|<<Entry>>`).MatchString(out) {
				t.Error("there is plumbing")
			}
		})
	}
}
