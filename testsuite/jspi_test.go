package testsuite

import "testing"

func TestVersionsJSPI(t *testing.T) {
	t.Parallel()
	for version, flag := range map[string]string{"24": "--experimental-wasm-jspi", "26": "--no-warnings"} {
		t.Run(version, func(t *testing.T) { runScripts(t, "v8_jspi", "NODE="+requireNode(t, version), "JSPI_FLAG="+flag) })
	}
}
