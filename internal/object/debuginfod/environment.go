package debuginfod

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	defaultTimeoutSeconds = 90
	defaultMissSeconds    = 600
	defaultMaxSize        = 16 << 30
)

// ServersFromEnvironment lists the words of DEBUGINFOD_URLS: servers, and tags for them.
func ServersFromEnvironment() []string { return strings.Fields(os.Getenv("DEBUGINFOD_URLS")) }

// settings are those of debuginfod-client-config(7).
type settings struct {
	cache   string
	timeout time.Duration // for a server to stay silent; none unless positive
	maxTime time.Duration // for a whole download; none unless positive
	missTTL time.Duration // for which "not found" is believed
	maxSize int64
	headers http.Header
	// keyFolders hold the keys that may sign files, and are separated by colons.
	keyFolders string
}

func readSettings() (settings, error) {
	cache, err := cacheDir()
	if err != nil {
		return settings{}, err
	}
	miss, _ := os.ReadFile(filepath.Join(cache, "cache_miss_s"))
	return settings{
		cache:   cache,
		timeout: seconds(os.Getenv("DEBUGINFOD_TIMEOUT"), defaultTimeoutSeconds),
		maxTime: seconds(os.Getenv("DEBUGINFOD_MAXTIME"), 0),
		missTTL: seconds(string(miss), defaultMissSeconds),
		maxSize: cmp.Or(max(number(os.Getenv("DEBUGINFOD_MAXSIZE"), 0), 0), defaultMaxSize),
		headers: readHeaders(os.Getenv("DEBUGINFOD_HEADERS_FILE")),

		keyFolders: os.Getenv(certPathVariable),
	}, nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv("DEBUGINFOD_CACHE_PATH"); dir != "" {
		return dir, nil
	}
	if home, err := os.UserHomeDir(); err == nil {
		legacy := filepath.Join(home, ".debuginfod_client_cache")
		if _, err := os.Stat(legacy); err == nil {
			return legacy, nil
		}
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "debuginfod_client"), err
}

func readHeaders(path string) http.Header {
	headers := http.Header{"User-Agent": {"jitbt"}}
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			headers.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return headers
}

func number(text string, fallback int64) int64 {
	if value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return value
	}
	return fallback
}

func seconds(text string, fallback int64) time.Duration {
	return time.Duration(number(text, fallback)) * time.Second
}
