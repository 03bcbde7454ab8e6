package v8

import (
	"slices"
	"strings"
	"testing"
)

func TestMetadataKeysDropWhatVaries(t *testing.T) {
	for name, want := range map[string][]string{
		"class_JSFunction__code__Tagged_Code_":   {"class_JSFunction__code"},
		"class_Map__instance_descriptors_offset": {"class_Map__instance_descriptors_offset"},
		"type_Map__MAP_TYPE":                     {"type_Map", "MAP_TYPE"},
		"off_fp_function":                        {"off_fp_function"},
	} {
		if got := metadataKeys(name); !slices.Equal(got, want) {
			t.Errorf("%s has the keys %q, want %q", name, got, want)
		}
	}
}

func TestShortfallSaysWhatIsMissing(t *testing.T) {
	for _, c := range []struct {
		version version
		meta    metadata
		want    string
	}{
		{node24, metadata{"MAP_TYPE": 272, "TaggedSize": 8}, ""},
		{node24, metadata{"MAP_TYPE": 272, "TaggedSize": 4}, "this build compresses pointers"},
		{version{13, 7}, metadata{"MAP_TYPE": 272}, "there is no table for this version"},
		{version{}, nil, "this build has no v8dbg_* constants"},
	} {
		if got := newLayout(c.version, c.meta).shortfall(); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%v with %v: got %q, want %q", c.version, c.meta, got, c.want)
		}
	}
}
