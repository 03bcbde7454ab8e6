package spidermonkey

import (
	"testing"

	"github.com/jitbt/jitbt/jitframes/spidermonkey/internal/layout"
)

func TestFindVersion(t *testing.T) {
	for constants, want := range map[string]struct {
		version string
		major   int
	}{
		"x\x00JavaScript-C102.15.1\x00y":             {"102.15.1", 102},
		"JavaScript-Core\x00JavaScript-C147.0a1\x00": {"147.0a1", 147},
		"JavaScript-C\x00":                           {},
		"JavaScript-C78.1":                           {},
	} {
		version, major, found := findVersion([]byte(constants))
		if version != want.version || major != want.major || found != (want.major != 0) {
			t.Errorf("%q: got %q, %d, %v", constants, version, major, found)
		}
	}
}

// A version between the tables must not be read as one of its neighbours, unless
// its frames are chained.
func TestNoTable(t *testing.T) {
	for major, walked := range map[int]bool{68: false, 91: false, 110: true, 200: true} {
		r := &runtime{major: major, layout: layout.For(major), hasReadDWARF: true}
		if (r.layout != nil) != walked || walked && !r.layout.Frames.Chained || r.Info().Unsupported == "" {
			t.Errorf("version %d: layout %+v, notice %q", major, r.layout, r.Info().Unsupported)
		}
	}
}
