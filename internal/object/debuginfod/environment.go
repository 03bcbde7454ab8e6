package debuginfod

import (
	"os"
	"strings"
)

// ServersFromEnvironment lists the servers in DEBUGINFOD_URLS.
func ServersFromEnvironment() []string { return strings.Fields(os.Getenv("DEBUGINFOD_URLS")) }
