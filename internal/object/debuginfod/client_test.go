package debuginfod

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const content = "the debug file"

// serve starts a server whose first path element chooses how it behaves.
func serve(t *testing.T) (url, cache string, requests *atomic.Int32) {
	cache, requests = t.TempDir(), new(atomic.Int32)
	t.Setenv("DEBUGINFOD_CACHE_PATH", cache)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch strings.TrimSuffix(r.URL.Path, "/buildid/abcd/debuginfo") {
		case "/good", "/program/buildid/abcd/executable":
			io.WriteString(w, content)
		case "/private":
			io.WriteString(w, r.Header.Get("X-Content"))
		case "/wrong":
			io.WriteString(w, "another file")
		case "/broken":
			w.WriteHeader(http.StatusInternalServerError)
		case "/silent":
			<-r.Context().Done()
		case "/endless":
			for r.Context().Err() == nil {
				io.WriteString(w, content)
			}
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, cache, requests
}

func request(servers ...string) Request {
	return Request{BuildID: []byte{0xab, 0xcd}, Servers: servers, Verify: func(path string) error {
		if data, _ := os.ReadFile(path); string(data) != content {
			return errors.New("another build")
		}
		return nil
	}}
}

func TestDownloadsOnce(t *testing.T) {
	url, cache, requests := serve(t)
	r := request(url+"/missing", url+"/broken", url+"/wrong", url+"/good/")
	var done, total int64
	r.Progress = func(_ string, d, t int64) { done, total = d, t }
	for range 2 {
		path, err := new(Client).Fetch(r)
		if err != nil || path != filepath.Join(cache, "abcd/debuginfo") || requests.Load() != 4 {
			t.Fatalf("got %q and error %v after %d requests", path, err, requests.Load())
		}
	}
	if done != int64(len(content)) || total != done {
		t.Errorf("progress ended at %d of %d", done, total)
	}
}

func TestRemembersMiss(t *testing.T) {
	url, cache, _ := serve(t)
	for _, server := range []string{"/missing", "/good"} {
		if _, err := new(Client).Fetch(request(url + server)); !errors.Is(err, ErrNotFound) {
			t.Fatalf("%s: got error %v", server, err)
		}
	}
	if err := os.WriteFile(filepath.Join(cache, "cache_miss_s"), []byte("0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Client).Fetch(request(url + "/good")); err != nil {
		t.Errorf("after the miss expired: %v", err)
	}
}

func TestFailuresLeaveNothing(t *testing.T) {
	for _, test := range []struct{ server, variable, want string }{
		{"/wrong", "", "another build"},
		{"/broken", "", "HTTP status 500"},
		{"/good", "DEBUGINFOD_MAXSIZE", "larger than 1 bytes"},
		{"/endless", "DEBUGINFOD_MAXSIZE", "larger than 1 bytes"},
		{"/silent", "DEBUGINFOD_TIMEOUT", "no answer for 1s"},
	} {
		t.Run(test.server[1:], func(t *testing.T) {
			url, cache, _ := serve(t)
			if test.variable != "" {
				t.Setenv(test.variable, "1")
			}
			if _, err := new(Client).Fetch(request(url + test.server)); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got error %v, want %q", err, test.want)
			}
			wantEmpty(t, cache)
		})
	}
}

func TestSendsHeaders(t *testing.T) {
	url, cache, _ := serve(t)
	path := filepath.Join(cache, "headers")
	if err := os.WriteFile(path, []byte("\r\nx-content: "+content+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DEBUGINFOD_HEADERS_FILE", path)
	if _, err := new(Client).Fetch(request(url + "/private")); err != nil {
		t.Error(err)
	}
}

func TestExecutablesAreApartFromDebugFiles(t *testing.T) {
	url, cache, _ := serve(t)
	r := request(url + "/program")
	if _, err := new(Client).Fetch(r); !errors.Is(err, ErrNotFound) {
		t.Errorf("the debug file gives %v", err)
	}
	r.Executable = true
	if path, err := new(Client).Fetch(r); err != nil || path != filepath.Join(cache, "abcd", "executable") {
		t.Errorf("got %q, %v", path, err)
	}
}
