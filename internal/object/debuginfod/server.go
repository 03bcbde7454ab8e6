package debuginfod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/target"
)

// A server is one URL of DEBUGINFOD_URLS.
type server struct {
	url *url.URL // nil if the word is no URL
	// enforcing means that each file needs a valid IMA signature.
	enforcing bool
}

// parseServers reads the words of DEBUGINFOD_URLS. An "ima:" tag holds for the URLs
// up to the next one. As in elfutils, an unknown tag changes nothing, and a URL that
// is repeated keeps its first policy.
func parseServers(words []string) (servers []server) {
	enforcing := false
	for _, word := range words {
		switch lower := strings.ToLower(word); {
		case lower == "ima:enforcing":
			enforcing = true
		case lower == "ima:ignore":
			enforcing = false
		case strings.HasPrefix(lower, "ima:"):
		default:
			if !strings.Contains(word, "://") && !strings.HasPrefix(lower, "file:/") {
				word = "http://" + word
			}
			parsed, _ := url.Parse(strings.TrimRight(word, "/") + "/")
			same := func(s server) bool { return s.url != nil && parsed != nil && s.url.String() == parsed.String() }
			if !slices.ContainsFunc(servers, same) {
				servers = append(servers, server{parsed, enforcing})
			}
		}
	}
	return servers
}

// String leaves out the user and the query, which may be secret.
func (s server) String() string {
	if s.url == nil {
		return "a word in DEBUGINFOD_URLS"
	}
	return s.url.Scheme + "://" + s.url.Host + s.url.Path
}

func (s server) isFolder() bool { return s.url != nil && s.url.Scheme == "file" }

// An answer is a file that a server has begun to send.
type answer struct {
	body      io.ReadCloser
	size      int64  // 0 if unknown
	signature string // in hexadecimal, if the server has one
}

// An unreachableError means that a server gave no answer at all.
type unreachableError struct{ error }

// ask fails with ErrNotFound if the server says that it lacks the build.
func (s server) ask(ctx context.Context, r *Request, config settings) (answer, error) {
	if s.url == nil {
		return answer{}, errors.New("it is not a URL")
	}
	file := s.url.JoinPath("buildid", fmt.Sprintf("%x", r.BuildID), r.kind())
	if s.isFolder() {
		return openFile(file)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, file.String(), nil)
	if err != nil {
		return answer{}, withoutURL(err)
	}
	request.Header = config.headers
	response, err := (&http.Client{Timeout: config.maxTime}).Do(request)
	if err != nil {
		return answer{}, unreachableError{withoutURL(err)}
	}
	if response.StatusCode == http.StatusOK {
		return answer{response.Body, max(response.ContentLength, 0), response.Header.Get("X-Debuginfod-Imasignature")}, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return answer{}, ErrNotFound
	}
	return answer{}, fmt.Errorf("HTTP status %d", response.StatusCode)
}

// openFile is apart from the HTTP client, so that no redirect can lead to a local file.
func openFile(at *url.URL) (answer, error) {
	if at.Host != "" && at.Host != "localhost" {
		return answer{}, errors.New("a file URL takes an absolute path, as in file:///srv/debug")
	}
	file, err := target.OpenRegular(at.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return answer{}, ErrNotFound
	} else if err != nil {
		return answer{}, err
	}
	return answer{body: file}, nil
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
