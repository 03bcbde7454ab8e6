package sourcemap

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/jitbt/jitbt/internal/lazy"
	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/listing"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// Maps finds and keeps the maps of one process's scripts. It reads local files only.
type Maps struct {
	Mem *target.Memory
	// Files says where the process's files are now.
	Files func() *listing.Path
	// Warnings says, once for each script, why its map was not used.
	Warnings []string

	// bySource holds for one stop, and has nil for a script without a map. byText holds for good.
	bySource target.Cache[unwind.Source, *script]
	byText   map[scriptKey]*script
	refused  map[listing.File]error
}

type scriptKey struct {
	name  string
	start point
	hash  [sha256.Size]byte
}

// maxKept bounds the parsed maps of a long session, and the warnings.
const maxKept = 256

// Apply returns the calls with their Original places. It does not change the slice, which may be shared.
func (m *Maps) Apply(calls []unwind.Call) []unwind.Call {
	isCopy := false
	for i := range calls {
		call := &calls[i]
		// node's own modules have no maps, and are on every stack.
		if call.Source == nil || call.Column == 0 || call.Original != nil || strings.HasPrefix(call.File, "node:") {
			continue
		}
		found := m.bySource.Get(m.Mem, call.Source, func() *script { return m.scriptOf(call) })
		if found == nil {
			continue
		}
		if !isCopy {
			calls, isCopy = slices.Clone(calls), true
		}
		calls[i].Original = found.original(call)
	}
	return calls
}

func (m *Maps) scriptOf(call *unwind.Call) *script {
	if !m.mayHaveLink(call.Source) {
		return nil
	}
	var source unwind.SourceText
	var err error
	if m.Mem.Probe(func() { source, err = call.Source.Text() }) != nil || err != nil {
		return nil
	}
	link := linkOf(source.Text)
	if link == "" {
		return nil
	}
	key := scriptKey{call.File, point{int32(source.LineOffset), int32(source.ColumnOffset)}, sha256.Sum256([]byte(source.Text))}
	if found, known := m.byText[key]; known {
		return found
	}
	if m.byText == nil || len(m.byText) == maxKept {
		m.byText = map[scriptKey]*script{}
	}
	parsed, err := m.load(call.File, source.Text, link)
	if parsed != nil {
		m.byText[key] = &script{parsed, listing.New(unwind.SourceText{Text: source.Text}, true), key.start, map[point]string{}}
	}
	if err != nil {
		warning := fmt.Sprintf("the source map of %s is not used: %v", report.WithoutURLData(call.File), err)
		if len(m.Warnings) < maxKept && !slices.Contains(m.Warnings, warning) {
			m.Warnings = append(m.Warnings, warning)
		}
	}
	return m.byText[key]
}

// mayHaveLink spares reading megabytes at each stop for a script that plainly ends in code.
func (m *Maps) mayHaveLink(source unwind.Source) bool {
	const reach = 4096
	var ending string
	var err error
	if source, ok := source.(unwind.EndingSource); !ok || m.Mem.Probe(func() { ending, err = source.Ending(reach) }) != nil || err != nil {
		return true
	}
	// The first line may be the end of a long URL, in which a brace would be escaped.
	first, rest, _ := strings.Cut(ending, "\n")
	return strings.Contains(ending, directive) || !hasCode(rest) && !strings.Contains(first, "){")
}

func hasCode(text string) bool {
	for line := range strings.Lines(text) {
		// A module's wrapper may close after the directive.
		if line = strings.TrimLeft(line, " \t\r\n});"); line != "" && !strings.HasPrefix(line, "//") {
			return true
		}
	}
	return false
}

const directive = "sourceMappingURL="

var commentStart = lazy.Regexp(`(?://|/\*)[#@][ \t]*$`)

// linkOf returns the URL in a script's last directive. One that code follows is the text of a string, or another script's.
func linkOf(text string) string {
	at := strings.LastIndex(text, directive)
	if at < 0 || !commentStart().MatchString(text[max(0, at-16):at]) {
		return ""
	}
	link, rest, _ := strings.Cut(text[at+len(directive):], "\n")
	if hasCode(rest) {
		return ""
	}
	// rollup leaves the spaces in a file's name as they are.
	if link = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(link), "*/")); strings.ContainsAny(link, "\"'`") {
		return ""
	}
	return link
}

// load returns nothing at all for a map that is not here, as many packages are shipped without theirs.
func (m *Maps) load(name, text, link string) (*Map, error) {
	if data, isInline := strings.CutPrefix(link, "data:"); isInline {
		content, err := decodeData(data)
		if err != nil {
			return nil, fmt.Errorf("its data URL is damaged: %w", err)
		}
		return parseWithin(content, name)
	}
	mapPath := resolve(name, link)
	if isRemote(name) || isRemote(mapPath) {
		return nil, nil
	}
	files := m.Files()
	file, err := files.FindExact(mapPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Only the script beside it can vouch that a map is from the same build.
	var onDisk string
	beside, err := files.FindExact(listing.LocalPath(name))
	if err == nil {
		onDisk, err = beside.Read(unwind.MaxSource)
	}
	if err != nil {
		return nil, fmt.Errorf("the script cannot be compared with the one that runs: %w", err)
	}
	if onDisk != text && decoded(onDisk) != decoded(text) {
		return nil, errors.New("the script on disk is not the one that runs")
	}
	// A damaged map may be huge, so it is not read again at each stop.
	if err := m.refused[*file]; err != nil {
		return nil, err
	}
	data, err := file.Read(limits.SourceMap)
	if err != nil {
		return nil, err
	}
	parsed, err := parseWithin([]byte(data), mapPath)
	if err != nil {
		if m.refused == nil || len(m.refused) == maxKept {
			m.refused = map[listing.File]error{}
		}
		m.refused[*file] = err
	}
	return parsed, err
}

// decoded drops what a runtime changes when it reads a file. They differ in how many characters stand for invalid bytes.
func decoded(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(strings.TrimPrefix(text, "\uFEFF"), ""), "\uFFFD", "")
}

func parseWithin(data []byte, base string) (*Map, error) {
	// Each string of the JSON is copied, and a short one takes a header too.
	if err := limits.Afford(2 * len(data)); err != nil {
		return nil, err
	}
	return Parse(data, func(link string) string { return resolve(base, link) })
}

func decodeData(data string) ([]byte, error) {
	kind, content, _ := strings.Cut(data, ",")
	if strings.HasSuffix(strings.ToLower(kind), ";base64") {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(content, "="))
	}
	text, err := url.PathUnescape(content)
	return []byte(text), err
}

var scheme = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*:`)

func isRemote(name string) bool { return scheme().MatchString(listing.LocalPath(name)) }

// resolve gives the name of what a link in the file base points to.
func resolve(base, link string) string {
	if scheme().MatchString(link) {
		return withoutDots(listing.LocalPath(link))
	}
	// Tools write paths as they are, with per cent signs, number signs and Windows' separators.
	link = strings.ReplaceAll(link, `\`, "/")
	relative, err := url.Parse(strings.ReplaceAll(link, "#", "%23"))
	if err != nil {
		relative = &url.URL{Path: link}
	}
	if remote, err := url.Parse(base); err == nil && isRemote(base) && remote.Opaque == "" {
		return remote.ResolveReference(relative).String()
	}
	if relative.Host != "" {
		return "file:" + link
	} else if path.IsAbs(relative.Path) || isRemote(base) {
		return path.Clean(relative.Path)
	}
	return path.Join(path.Dir(listing.LocalPath(base)), relative.Path)
}

var pathInURL = lazy.Regexp(`(?s)^([^/]*//[^/?#]*|)(/[^?#]*)(.*)$`)

// withoutDots gives webpack://app/src/a.js for webpack://app/./src/a.js, as node does.
func withoutDots(name string) string {
	if parts := pathInURL().FindStringSubmatch(name); parts != nil && strings.Contains(parts[2], "./") {
		return parts[1] + path.Clean(parts[2]) + parts[3]
	}
	return name
}
