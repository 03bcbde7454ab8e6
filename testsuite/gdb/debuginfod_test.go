package gdb

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/jitbt/jitbt/testsuite/harness"
)

// TestDebuginfod gives its scripts $UNASKED, the URL of a server that must get no request.
// It is no TestGDB test, since the gdb 18 of set-up is built without debuginfod.
func TestDebuginfod(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the server was asked for %s by %s", r.URL, r.UserAgent())
	}))
	t.Cleanup(server.Close)
	harness.Run(t, "debuginfod", "UNASKED="+server.URL)
}
