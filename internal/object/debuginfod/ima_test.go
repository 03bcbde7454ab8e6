package debuginfod

import (
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// signatures returns evmctl's signatures of content, by key and hash.
func signatures(t testing.TB) map[string]string {
	text, err := os.ReadFile("testdata/signatures.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) == 2 {
			all[words[0]] = words[1]
		}
	}
	return all
}

func serveSigned(t *testing.T, body, signature string) (url, cache string) {
	cache = t.TempDir()
	t.Setenv("DEBUGINFOD_CACHE_PATH", cache)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-DEBUGINFOD-IMASIGNATURE", signature)
		io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL, cache
}

func TestEnforcingServerNeedsAValidSignature(t *testing.T) {
	signed, onlyEC := signatures(t), t.TempDir()
	text, _ := os.ReadFile("testdata/ec.pem")
	certificate, _ := pem.Decode(text)
	write(t, filepath.Join(onlyEC, "ec.der"), certificate.Bytes)
	write(t, filepath.Join(onlyEC, "broken.pem"), []byte("no key"))

	for name, test := range map[string]struct{ body, signature, keys, want string }{
		"ECDSA":       {content, signed["ec:sha256"], "/nowhere:testdata:", ""},
		"DER":         {content, signed["ec:sha256"], onlyEC, ""},
		"RSA":         {content, signed["rsa:sha256"], "testdata", ""},
		"SHA-512":     {content, strings.ToUpper(signed["rsa:sha512"]), "testdata", ""},
		"SHA-1":       {content, signed["rsa:sha1"], "testdata", "not supported"},
		"unsigned":    {content, "", "testdata", "no IMA signature"},
		"cut":         {content, signed["ec:sha256"][:40], "testdata", "malformed"},
		"another key": {content, signed["rsa:sha256"], onlyEC, "not valid"},
		"changed":     {content + ".", signed["ec:sha256"], "testdata", "not valid"},
	} {
		t.Run(name, func(t *testing.T) {
			url, cache := serveSigned(t, test.body, test.signature)
			t.Setenv(certPathVariable, test.keys)
			path, err := new(Client).Fetch(request("ima:enforcing", url, "ima:ignore"))
			if test.want == "" {
				if data, _ := os.ReadFile(path); string(data) != content {
					t.Errorf("got %q and error %v", data, err)
				}
				return
			}
			if !strings.Contains(fmt.Sprint(err), test.want) {
				t.Errorf("got error %v, want %q", err, test.want)
			}
			wantEmpty(t, cache)
		})
	}
}

func TestUnverifiableServerIsNotAsked(t *testing.T) {
	url, cache, requests := serve(t)
	files, file := folder(t)
	write(t, file, []byte(content))
	for _, test := range []struct{ server, keys, want string }{
		{url + "/good", "", certPathVariable},
		{files, "testdata", "a folder has none"},
	} {
		t.Setenv(certPathVariable, test.keys)
		requests.Store(0)
		var c Client
		_, err := c.Fetch(request("ima:enforcing", test.server, "ima:ignore", url+"/missing"))
		if !errors.Is(err, ErrNotFound) || requests.Load() != 1 || !strings.Contains(fmt.Sprint(c.Skipped()), test.want) {
			t.Errorf("%s: got errors %v and %v after %d requests", test.server, err, c.Skipped(), requests.Load())
		}
		// Not even a miss, since gdb may be able to verify the file.
		wantEmpty(t, cache)
	}
	if _, err := new(Client).Fetch(request("ima:enforcing", files, "ima:ignore", url+"/good")); err != nil {
		t.Error(err)
	}
}

func verify(text, body string) error {
	signature, err := parseSignature(text)
	if err != nil {
		return err
	}
	io.WriteString(signature, body)
	return signature.check(readKeys("testdata"))
}

func TestChangedSignatureIsRefused(t *testing.T) {
	const keyIDStart, keyIDEnd = 3, 7
	signed := signatures(t)
	rapid.Check(t, func(t *rapid.T) {
		data, _ := hex.DecodeString(signed[rapid.SampledFrom([]string{"ec:sha256", "rsa:sha512"}).Draw(t, "signature")])
		at := rapid.IntRange(0, len(data)-1).Draw(t, "byte")
		data[at] ^= rapid.ByteMin(1).Draw(t, "change")
		if err := verify(hex.EncodeToString(data), content); (err == nil) != (keyIDStart <= at && at < keyIDEnd) {
			t.Errorf("got error %v", err)
		}
	})
}

func FuzzSignature(f *testing.F) {
	for _, signature := range signatures(f) {
		f.Add(signature)
	}
	f.Fuzz(func(t *testing.T, signature string) {
		if verify(signature, "another file") == nil {
			t.Error("it passes for a file that was never signed")
		}
	})
}
