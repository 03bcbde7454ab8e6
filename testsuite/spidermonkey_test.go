package testsuite

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestGDBSpiderMonkey(t *testing.T) { runScriptsOnShells(t, "spidermonkey") }
func TestGDBDamage(t *testing.T)       { runScriptsOnShells(t, "damage") }
func TestGDBGjs(t *testing.T)          { runScripts(t, "gjs") }

func init() {
	dialects["spidermonkey"] = dialect{
		parseTrace: parseErrorStack,
		nameless:   []string{"<top>", "<anonymous>"},
		builtin:    func(f frame) bool { return f.File == "self-hosted" },
	}
	// How SpiderMonkey makes a call site's first call.
	shorthands["through C++"] = []string{"<<Entry>>", "...", "<<Exit>>"}
}

// runScriptsOnShells runs a topic once for each SpiderMonkey shell, named by $JS.
// Another gdb gets one, as the two look alike to the plugin.
func runScriptsOnShells(t *testing.T, topic string) {
	t.Parallel()
	shells := []string{"js102", "js78"}
	if gdbPath != "gdb" {
		shells = shells[:1]
	}
	for _, shell := range shells {
		t.Run(shell, func(t *testing.T) {
			require(t, shell)
			runScripts(t, topic, "JS="+shell)
		})
	}
}

var errorStackLine = regexp.MustCompile(`(?m)^(.*?)@(.*):(?:(\d+):\d+|(wasm-function\[\d+\]):(0x[0-9a-f]+))$`)

// parseErrorStack reads SpiderMonkey's Error.stack, where nameless code has an empty name.
// WebAssembly has its index and bytecode offset there, and at least its module's name.
func parseErrorStack(text string) []frame {
	var frames []frame
	for _, m := range errorStackLine.FindAllStringSubmatch(text, -1) {
		line, _ := strconv.ParseInt(m[3]+m[5], 0, 0)
		if m[4] != "" && (m[1] == "" || strings.HasSuffix(m[1], ".")) {
			m[1] = m[4]
		}
		frames = append(frames, frame{Function: m[1], File: m[2], Line: int(line)})
	}
	return frames
}
