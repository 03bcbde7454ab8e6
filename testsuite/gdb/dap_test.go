package gdb

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
	"github.com/jitbt/jitbt/testsuite/sampler"
	"github.com/jitbt/jitbt/testsuite/skip"
)

// A dapClient speaks the Debug Adapter Protocol to gdb, as an editor does.
type dapClient struct {
	*testing.T
	input    io.Writer
	output   *bufio.Reader
	sequence int
}

type dapMessage struct {
	Type, Event, Command, Message string
	Success                       bool
	Body                          json.RawMessage
}

type dapObject = map[string]any

func (c *dapClient) check(err error) {
	if err != nil {
		c.Helper()
		c.Fatal(err)
	}
}

func startDAP(t *testing.T, gdb string) *dapClient {
	c := &dapClient{T: t}
	cmd := harness.Launch{Path: gdb, Dir: t.TempDir(), Args: []string{"-i=dap"}}.Command()
	var err error
	c.input, err = cmd.StdinPipe()
	c.check(err)
	output, err := cmd.StdoutPipe()
	c.check(err)
	c.output = bufio.NewReader(output)
	c.check(cmd.Start())
	watchdog := time.AfterFunc(harness.HangLimit, func() { cmd.Process.Kill() })
	t.Cleanup(func() {
		watchdog.Stop()
		cmd.Process.Kill()
		cmd.Wait()
	})
	return c
}

func (c *dapClient) request(command string, arguments dapObject) {
	c.sequence++
	body, err := json.Marshal(dapObject{"seq": c.sequence, "type": "request", "command": command, "arguments": arguments})
	c.check(err)
	_, err = fmt.Fprintf(c.input, "Content-Length: %d\r\n\r\n%s", len(body), body)
	c.check(err)
}

// await decodes the body of the next event or response with this name into result.
func (c *dapClient) await(name string, result any) {
	for {
		header, err := textproto.NewReader(c.output).ReadMIMEHeader()
		c.check(err)
		size, err := strconv.Atoi(header.Get("Content-Length"))
		c.check(err)
		raw := make([]byte, size)
		_, err = io.ReadFull(c.output, raw)
		c.check(err)
		harness.RejectPythonErrors(c, string(raw))
		var message dapMessage
		c.check(json.Unmarshal(raw, &message))
		if message.Type == "response" && !message.Success {
			c.Fatalf("%s failed: %s", message.Command, message.Message)
		}
		if message.Event == name || message.Command == name {
			if result != nil {
				c.check(json.Unmarshal(message.Body, result))
			}
			return
		}
	}
}

func (c *dapClient) call(command string, arguments dapObject, result any) {
	c.request(command, arguments)
	c.await(command, result)
}

// Debian 12's gdb has no debug adapter.
func TestVersionsDebugAdapter(t *testing.T) {
	t.Parallel()
	harness.RequirePlugin(t)
	gdb := sampler.Installed("gdb-18", "bin/gdb")
	skip.Without(t, gdb, "js102")

	c := startDAP(t, gdb)
	shell, err := exec.LookPath("js102")
	c.check(err)
	c.request("initialize", dapObject{"adapterID": "test"})
	c.await("initialized", nil)
	c.request("launch", dapObject{"program": shell,
		"args": []string{"--baseline-eager", "--no-ion", filepath.Join(harness.Root, "testsuite/spidermonkey/programs/crash.js")}})
	c.request("configurationDone", dapObject{})
	var stopped struct{ ThreadID int }
	c.await("stopped", &stopped)

	var trace struct {
		StackFrames []struct {
			ID, Line                    int
			Name                        string
			InstructionPointerReference harness.Address
			Source                      struct{ Path string }
		}
	}
	c.call("stackTrace", dapObject{"threadId": stopped.ThreadID}, &trace)
	var frames []harness.Frame
	for _, shown := range trace.StackFrames {
		f := harness.LabelledFrame(shown.Name)
		f.PC, f.File, f.Line = shown.InstructionPointerReference, shown.Source.Path, shown.Line
		frames = append(frames, f)
		c.call("scopes", dapObject{"frameId": shown.ID}, nil) // an editor asks when a frame is clicked
	}
	harness.CheckShape(t, frames, "...\nleaf [baseline] crash.js:3\nouter [baseline] crash.js:6\n<top> [baseline] crash.js:8\n<<Entry>>\n...\n")

	c.call("stackTrace", dapObject{"threadId": stopped.ThreadID,
		"format": dapObject{"parameters": true, "parameterNames": true, "parameterValues": true}}, &trace)
	if shown := fmt.Sprint(trace); !strings.Contains(shown, "leaf [baseline](go = true)") {
		t.Errorf("leaf lacks its argument in %s", shown)
	}

	var report struct{ Result string }
	c.call("evaluate", dapObject{"expression": "jitbt bt --json", "context": "repl"}, &report)
	harness.CheckView(t, "stackTrace", frames, harness.ParseJSON(t, report.Result)[0].Frames)
}

type dapVariable struct {
	Name, Value        string
	VariablesReference int
}

// open lists the parts of the variable with this name.
func (c *dapClient) open(among []dapVariable, name string) []dapVariable {
	c.Helper()
	at := slices.IndexFunc(among, func(v dapVariable) bool { return v.Name == name })
	if at < 0 || among[at].VariablesReference == 0 {
		c.Fatalf("%s cannot be opened in %v", name, among)
	}
	var reply struct{ Variables []dapVariable }
	c.call("variables", dapObject{"variablesReference": among[at].VariablesReference}, &reply)
	return reply.Variables
}

func TestVersionsDebugAdapterOpensObjects(t *testing.T) {
	t.Parallel()
	harness.RequirePlugin(t)
	gdb := sampler.Installed("gdb-18", "bin/gdb")
	skip.Without(t, gdb, "/usr/bin/python3")

	c, program := startDAP(t, gdb), harness.Program("cart.py")
	c.request("initialize", dapObject{"adapterID": "test"})
	c.await("initialized", nil)
	c.request("launch", dapObject{"program": "/usr/bin/python3", "args": []string{program}})
	c.request("configurationDone", dapObject{})
	var stopped struct{ ThreadID int }
	c.await("stopped", &stopped)

	type frame struct {
		ID, Line int
		Name     string
		Source   struct{ Path string }
	}
	var trace struct{ StackFrames []frame }
	c.call("stackTrace", dapObject{"threadId": stopped.ThreadID}, &trace)
	// An editor lists every thread before the user clicks on a frame.
	var all struct{ Threads []struct{ ID int } }
	c.call("threads", dapObject{}, &all)
	for _, thread := range all.Threads {
		c.call("stackTrace", dapObject{"threadId": thread.ID}, nil)
	}
	// It is the second call in its machine frame.
	at := slices.IndexFunc(trace.StackFrames, func(f frame) bool { return f.Name == "checkout [python]" })
	if at < 0 || trace.StackFrames[at].Source.Path != program || trace.StackFrames[at].Line != 11 || len(all.Threads) != 2 {
		t.Fatalf("got %v and the threads %v", trace, all)
	}
	var reply struct{ Scopes []dapVariable }
	c.call("scopes", dapObject{"frameId": trace.StackFrames[at].ID}, &reply)

	order := c.open(c.open(reply.Scopes, "Arguments"), "order")
	item := c.open(c.open(c.open(c.open(order, `["self"]`), `["self"]`), `["items"]`), "[0]")
	if want := []dapVariable{{`["sku"]`, `"A-1"`, 0}, {`["count"]`, "2", 0}}; !slices.Equal(item, want) {
		t.Errorf("got %v", item)
	}
	first := c.open(c.open(reply.Scopes, "Locals"), "many")
	if second := c.open(first, "..."); len(first) != 201 || first[199].Value != "199" || second[0] != (dapVariable{"[200]", "200", 0}) {
		t.Errorf("got %v, and then %v", first, second)
	}
	// A command in the console is about the call that the editor has selected.
	var report struct{ Result string }
	c.call("evaluate", dapObject{"expression": "jitbt print many[7]", "context": "repl", "frameId": trace.StackFrames[at].ID}, &report)
	if report.Result != "many[7] = 7\n" {
		t.Errorf("got %s", report.Result)
	}
	// The console must not follow the cycle.
	c.call("evaluate", dapObject{"expression": "bt -frame-arguments all -full", "context": "repl"}, &report)
	if !strings.Contains(report.Result, "many = list(1000000) {0, 1,") {
		t.Errorf("got %s", report.Result)
	}
}

func TestVersionsDebugAdapterGivesPathsForURLs(t *testing.T) {
	t.Parallel()
	harness.RequirePlugin(t)
	gdb := sampler.Installed("gdb-18", "bin/gdb")
	skip.Without(t, gdb, "node")

	c, program := startDAP(t, gdb), filepath.Join(t.TempDir(), "my app.mjs")
	c.check(os.WriteFile(program, []byte("process.kill(process.pid, 'SIGABRT');\n"), 0o600))
	c.request("initialize", dapObject{"adapterID": "test"})
	c.await("initialized", nil)
	c.request("launch", dapObject{"program": harness.RequireNode(t, "20"), "args": []string{program}})
	c.request("configurationDone", dapObject{})
	var stopped struct{ ThreadID int }
	c.await("stopped", &stopped)
	var trace struct {
		StackFrames []struct{ Source struct{ Path string } }
	}
	c.call("stackTrace", dapObject{"threadId": stopped.ThreadID}, &trace)
	if !strings.Contains(fmt.Sprint(trace), "{"+program+"}") {
		t.Errorf("got %v", trace)
	}
}
