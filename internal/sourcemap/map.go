// Package sourcemap finds where the calls of a generated script were written, by the
// script's source map (ECMA-426).
//
// It decodes the mappings itself. github.com/go-sourcemap/sourcemap gives code that a map
// marks as unmapped the place of the code before it, and takes damaged digits for zeros.
package sourcemap

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/listing"
)

// A Map is a parsed source map.
type Map struct {
	// segments are in the order of their places in the generated script.
	segments []segment
	sources  []*source
	names    []string
}

// A point counts lines and UTF-16 units from zero.
type point struct{ line, column int32 }

func (p point) compare(other point) int {
	return cmp.Or(cmp.Compare(p.line, other.line), cmp.Compare(p.column, other.column))
}

// A segment holds from its place to the next segment, or to the end of the line.
type segment struct {
	generated, original point
	// source and name are indexes, or -1.
	source, name int32
}

// A source is an original file. Its content is nil unless the map holds it.
type source struct {
	path    string
	content *string
	// lines is nil until a name is looked for in the content.
	lines *listing.Text
}

type document struct {
	Version        int
	SourceRoot     string
	Sources, Names []string
	SourcesContent []*string
	Mappings       string
	Sections       []struct {
		Offset struct{ Line, Column int32 }
		Map    document
	}
}

// Parse reads a map. resolve turns the URL of an original file into its name.
func Parse(data []byte, resolve func(url string) string) (*Map, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if bytes.HasPrefix(data, []byte(")]}'")) { // a guard against being run as a script
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	var whole document
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, fmt.Errorf("it is not the JSON of a source map: %w", err)
	}
	m := new(Map)
	if err := m.add(&whole, point{}, resolve); err != nil {
		return nil, err
	}
	for _, section := range whole.Sections {
		if section.Map.Sections != nil || min(section.Offset.Line, section.Offset.Column) < 0 {
			return nil, errors.New("a section is malformed")
		}
		start := point{section.Offset.Line, section.Offset.Column}
		m.segments = append(m.segments, segment{generated: start, source: -1, name: -1}) // it ends the section before
		if err := m.add(&section.Map, start, resolve); err != nil {
			return nil, err
		}
	}
	if byPlace := func(a, b segment) int { return a.generated.compare(b.generated) }; !slices.IsSortedFunc(m.segments, byPlace) {
		slices.SortStableFunc(m.segments, byPlace)
	}
	return m, nil
}

const segmentSize = 24

var errMappings = errors.New("its mappings are damaged")

func (m *Map) add(d *document, start point, resolve func(string) string) error {
	if d.Version != 3 {
		return fmt.Errorf("it has version %d, and only 3 is known", d.Version)
	}
	count := strings.Count(d.Mappings, ",") + strings.Count(d.Mappings, ";") + 1
	if len(m.segments)+count > limits.SourceMappings {
		return fmt.Errorf("it has more than the limit of %d mappings", limits.SourceMappings)
	}
	if err := limits.Allocate(count*segmentSize, func() { m.segments = slices.Grow(m.segments, count) }); err != nil {
		return err
	}
	// Each field is written as a difference from the one before. Only the first starts again on each line.
	var column, file, line, originalColumn, name int64
	fields := [...]*int64{&column, &file, &line, &originalColumn, &name}
	at := start
	for text := range strings.SplitSeq(d.Mappings, ";") {
		column = int64(at.column)
		for digits := range strings.SplitSeq(text, ",") {
			count := 0
			for ; digits != ""; count++ {
				step, rest, ok := decodeNumber(digits)
				if digits = rest; !ok || count == len(fields) {
					return errMappings
				}
				if *fields[count] += step; *fields[count] < 0 || *fields[count] >= math.MaxInt32 {
					return errMappings
				}
			}
			found := segment{point{at.line, int32(column)}, point{int32(line), int32(originalColumn)}, -1, -1}
			switch {
			case count == 0:
				continue
			case count == 2, count == 3, count > 1 && file >= int64(len(d.Sources)), count == 5 && name >= int64(len(d.Names)):
				return errMappings
			case count == 5:
				found.name = int32(len(m.names)) + int32(name)
			}
			if count > 1 && d.Sources[file] != "" {
				found.source = int32(len(m.sources)) + int32(file)
			}
			m.segments = append(m.segments, found)
		}
		at = point{at.line + 1, 0}
	}
	m.names = append(m.names, d.Names...)
	for i, url := range d.Sources {
		if d.SourceRoot != "" {
			url = strings.TrimSuffix(d.SourceRoot, "/") + "/" + url
		}
		if m.sources = append(m.sources, &source{path: resolve(url)}); i < len(d.SourcesContent) {
			m.sources[len(m.sources)-1].content = d.SourcesContent[i]
		}
	}
	return nil
}

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// decodeNumber reads five bits from each digit, lowest first. The sixth says that more follow, and the number's lowest is its sign.
func decodeNumber(digits string) (number int64, rest string, ok bool) {
	for i := range min(len(digits), 7) {
		digit := int64(strings.IndexByte(base64Digits, digits[i]))
		if digit < 0 {
			break
		}
		if number |= digit & 31 << (5 * i); digit < 32 {
			if number&1 != 0 {
				return -(number >> 1), digits[i+1:], true
			}
			return number >> 1, digits[i+1:], true
		}
	}
	return 0, "", false
}

// find returns the segment that covers a place, or nil if that is not mapped.
func (m *Map) find(at point) *segment {
	i := sort.Search(len(m.segments), func(i int) bool { return m.segments[i].generated.compare(at) > 0 }) - 1
	if i < 0 || m.segments[i].generated.line != at.line || m.segments[i].source < 0 {
		return nil
	}
	return &m.segments[i]
}
