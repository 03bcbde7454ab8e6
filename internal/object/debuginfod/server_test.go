package debuginfod

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestTagsGovernTheServersAfterThem(t *testing.T) {
	for list, want := range map[string]string{
		"a ima:enforcing https://b http://c:8002/ ima:ignore d/x": "http://a/ +https://b/ +http://c:8002/ http://d/x/",
		"ima:enforcing https://a/ ima:ignore ":                    "+https://a/",
		"ima:enforcing ima:ignore":                                "",
		"ima:enforcing ima:other a":                               "+http://a/",
		"IMA:Enforcing a":                                         "+http://a/",
		"ima:enforcing http://a/ ima:ignore a":                    "+http://a/",
		"file:///srv/a%20b file:/srv/c":                           "file:///srv/a b/ file:///srv/c/",
	} {
		var got []string
		for _, s := range parseServers(strings.Fields(list)) {
			got = append(got, map[bool]string{true: "+"}[s.enforcing]+s.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", list, got, want)
		}
	}
}

func FuzzServers(f *testing.F) {
	f.Add("ima:enforcing https://me:pw@a/?b ima:ignore file:///c %zz")
	f.Fuzz(func(t *testing.T, list string) {
		list = strings.ReplaceAll(strings.ToLower(list), "ima:ignore", "ima:other")
		for _, s := range parseServers(strings.Fields("ima:enforcing " + list)) {
			if !s.enforcing {
				t.Errorf("%v is not enforcing", s)
			}
		}
	})
}

// folder makes a tree that a file URL can name, and returns where its debug file goes.
func folder(t *testing.T) (url, file string) {
	root := filepath.Join(t.TempDir(), "a b")
	file = filepath.Join(root, "buildid/abcd/debuginfo")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	return "file://" + strings.ReplaceAll(root, " ", "%20"), file
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantEmpty(t *testing.T, cache string) {
	t.Helper()
	if left, _ := filepath.Glob(cache + "/*/*"); left != nil {
		t.Errorf("the cache holds %v", left)
	}
}

func TestFileURL(t *testing.T) {
	_, cache, _ := serve(t)
	empty, _ := folder(t)
	full, file := folder(t)
	write(t, file, []byte(content))
	fifo, file := folder(t)
	if err := syscall.Mkfifo(file, 0o600); err != nil {
		t.Fatal(err)
	}
	redirect := httptest.NewServer(http.RedirectHandler(full+"/buildid/abcd/debuginfo", http.StatusFound))
	defer redirect.Close()
	for url, want := range map[string]string{fifo: "not a regular file", "file://srv/debug": "absolute path", redirect.URL: "unsupported protocol"} {
		if _, err := new(Client).Fetch(request(url)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got error %v, want %q", url, err, want)
		}
	}
	wantEmpty(t, cache)
	if _, err := new(Client).Fetch(request(empty, full)); err != nil {
		t.Error(err)
	}
	t.Setenv("DEBUGINFOD_CACHE_PATH", t.TempDir())
	if _, err := new(Client).Fetch(request(empty)); !errors.Is(err, ErrNotFound) {
		t.Errorf("got error %v", err)
	}
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	url, _, _ := serve(t)
	host := strings.TrimPrefix(url, "http://")
	for _, server := range []string{
		"http://secret:secret@" + host + "/broken?secret",
		"https://secret@" + host,
		"http://secret:%zzsecret@" + host,
	} {
		if _, err := new(Client).Fetch(request(server)); err == nil || errors.Is(err, ErrNotFound) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got error %v", server, err)
		}
	}
}

func TestMissKeepsACachedFile(t *testing.T) {
	url, _, _ := serve(t)
	path, err := new(Client).Fetch(request(url + "/good"))
	if err != nil {
		t.Fatal(err)
	}
	r := request(url + "/missing")
	r.Verify = func(string) error { return errors.New("too large to map") }
	new(Client).Fetch(r)
	if data, _ := os.ReadFile(path); string(data) != content {
		t.Errorf("the cache holds %q", data)
	}
}
