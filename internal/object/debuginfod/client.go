// Package debuginfod downloads debug files by build id, into the cache that gdb
// and elfutils also use.
package debuginfod

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jitbt/jitbt/internal/target"
)

// ErrNotFound means that every server answered, and none has the file.
var ErrNotFound = errors.New("no debuginfod server has it")

// A Client remembers which servers cannot be reached, so that it waits for each
// only once. The zero value is ready, and safe for concurrent use.
type Client struct {
	unreachable sync.Map // server to error
}

// A Request asks for the debug file of one build.
type Request struct {
	BuildID []byte
	Servers []string
	// Verify must accept a download before it enters the cache.
	Verify func(path string) error
	// Progress, if set, follows the download under the name Job.
	Progress target.Progress
	Job      string
}

// Fetch returns the path of the file in the cache, asking the servers in turn
// if it is not there.
func (c *Client) Fetch(r Request) (string, error) {
	s, err := readSettings()
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.cache, hex.EncodeToString(r.BuildID), "debuginfo")
	if cached, err := os.Stat(path); err == nil {
		// An empty file records a miss.
		if cached.Size() == 0 && time.Since(cached.ModTime()) < s.missTTL {
			return "", ErrNotFound
		}
		if cached.Size() > 0 && r.Verify(path) == nil {
			return path, nil
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	var failure error
	for _, server := range r.Servers {
		err := c.download(server, r, s, path)
		if err == nil {
			return path, nil
		}
		if !errors.Is(err, ErrNotFound) {
			failure = err
		}
	}
	if failure != nil {
		return "", failure
	}
	_ = os.Remove(path)
	_ = os.WriteFile(path, nil, 0o600) // failing costs only another question
	return "", ErrNotFound
}

func (c *Client) download(server string, r Request, s settings, path string) error {
	if err, failed := c.unreachable.Load(server); failed {
		return err.(error)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	silence := watchdog{limit: s.timeout, bark: func() { cancel(fmt.Errorf("no answer for %v (DEBUGINFOD_TIMEOUT)", s.timeout)) }}
	silence.restart()
	defer silence.stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fileURL(server, r.BuildID), nil)
	if err != nil {
		return err
	}
	request.Header = s.headers
	response, err := (&http.Client{Timeout: s.maxTime}).Do(request)
	if err != nil {
		c.unreachable.Store(server, err)
		return err
	}
	defer response.Body.Close()

	switch {
	case response.StatusCode == http.StatusNotFound:
		return ErrNotFound
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("HTTP status %d", response.StatusCode)
	default:
		body := &meter{Request: r, body: response.Body, total: max(response.ContentLength, 0), limit: s.maxSize, silence: &silence}
		err = store(path, body, r.Verify)
		body.finish()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", request.URL.Redacted(), err)
	}
	return nil
}

func fileURL(server string, buildID []byte) string {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	return fmt.Sprintf("%s/buildid/%x/debuginfo", strings.TrimRight(server, "/"), buildID)
}

// store puts body at path only once it is whole and verified.
func store(path string, body io.Reader, verify func(path string) error) error {
	partial, err := os.CreateTemp(filepath.Dir(path), "debuginfo.*")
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
