// Package debuginfod downloads debug files and executables by build id, into the cache
// that gdb and elfutils also use.
package debuginfod

import (
	"bytes"
	"context"
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jitbt/jitbt/internal/target"
)

// ErrNotFound means that no server that may be asked has the file.
var ErrNotFound = errors.New("no debuginfod server has it")

// A Client remembers which servers cannot be reached, so that it waits for each
// only once. The zero value is ready, and safe for concurrent use.
type Client struct {
	unreachable sync.Map // server's URL to error
	skipped     atomic.Pointer[error]
}

// Skipped says why a server was not asked, if a Fetch has passed over one.
func (c *Client) Skipped() error {
	if err := c.skipped.Load(); err != nil {
		return *err
	}
	return nil
}

// A Request asks for the debug file of one build.
type Request struct {
	BuildID []byte
	// Executable asks for the executable or library itself instead.
	Executable bool
	// Servers are the words of DEBUGINFOD_URLS.
	Servers []string
	// Verify must accept a download before it enters the cache.
	Verify func(path string) error
	// Progress, if set, follows the download under the name Job.
	Progress target.Progress
	Job      string
}

// kind is the file's name in a URL and in the cache.
func (r *Request) kind() string {
	if r.Executable {
		return "executable"
	}
	return "debuginfo"
}

// Fetch returns the path of the file in the cache, asking the servers in turn
// if it is not there.
func (c *Client) Fetch(r Request) (string, error) {
	s, err := readSettings()
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.cache, hex.EncodeToString(r.BuildID), r.kind())
	cached, err := os.Stat(path)
	isFile := err == nil && cached.Size() > 0 // an empty one records a miss
	if isFile && r.Verify(path) == nil {
		return path, nil
	}
	if err == nil && !isFile && time.Since(cached.ModTime()) < s.missTTL {
		return "", ErrNotFound
	}

	servers := parseServers(r.Servers)
	keys := sync.OnceValue(func() []crypto.PublicKey { return readKeys(s.keyFolders) })
	var failure error
	misses := 0
	for _, server := range servers {
		if why := whyUnverifiable(server, keys); why != "" {
			c.skipped.CompareAndSwap(nil, new(fmt.Errorf("debug files are not fetched from %v: ima:enforcing requires valid signatures, and %s", server, why)))
			continue
		}
		switch err := c.download(server, keys, r, s, path); {
		case err == nil:
			return path, nil
		case errors.Is(err, ErrNotFound):
			misses++
		default:
			failure = fmt.Errorf("%v: %w", server, err)
		}
	}
	if failure != nil {
		return "", failure
	}
	// gdb believes a miss too, so it is recorded only if every server has answered.
	if misses > 0 && misses == len(servers) && !isFile {
		_ = store(path, new(bytes.Buffer), func(string) error { return nil }) // failing costs only another question
	}
	return "", ErrNotFound
}

// whyUnverifiable is empty unless nothing that the server sends could pass its policy.
func whyUnverifiable(server server, keys func() []crypto.PublicKey) string {
	switch {
	case !server.enforcing:
		return ""
	case server.isFolder():
		return "a folder has none"
	case len(keys()) == 0:
		return certPathVariable + " has no certificate to verify them with"
	}
	return ""
}

func (c *Client) download(server server, keys func() []crypto.PublicKey, r Request, s settings, path string) error {
	if err, failed := c.unreachable.Load(server.String()); failed {
		return err.(error)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	silence := watchdog{limit: s.timeout, bark: func() { cancel(fmt.Errorf("no answer for %v (DEBUGINFOD_TIMEOUT)", s.timeout)) }}
	silence.restart()
	defer silence.stop()

	answer, err := server.ask(ctx, &r, s)
	if errors.As(err, new(unreachableError)) {
		c.unreachable.Store(server.String(), err)
	}
	if err != nil {
		return err
	}
	defer answer.body.Close()
	body := &meter{Request: r, body: answer.body, total: answer.size, limit: s.maxSize, silence: &silence}
	defer body.finish()
	if !server.enforcing {
		return store(path, body, r.Verify)
	}
	signature, err := parseSignature(answer.signature)
	if err != nil {
		return err
	}
	return store(path, io.TeeReader(body, signature), func(path string) error {
		// First, so that nothing unsigned is parsed.
		if err := signature.check(keys()); err != nil {
			return err
		}
		return r.Verify(path)
	})
}

// store puts body at path only once it is whole and verified.
func store(path string, body io.Reader, verify func(path string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = io.Copy(partial, body)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	if err := verify(partial.Name()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
