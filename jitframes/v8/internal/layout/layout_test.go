package layout

import (
	"slices"
	"strings"
	"testing"
)

func TestMetadataKeyDropsWhatVaries(t *testing.T) {
	for name, want := range map[string]string{
		"class_JSFunction__code__Tagged_Code_":   "JSFunction.code",
		"class_Map__instance_descriptors_offset": "Map.instance_descriptors_offset",
		"type_Map__MAP_TYPE":                     "MAP_TYPE",
		"off_fp_function":                        "off_fp_function",
	} {
		if got := metadataKey(name); got != want {
			t.Errorf("%s has the key %q, want %q", name, got, want)
		}
	}
}

func TestLimitationSaysWhatIsMissing(t *testing.T) {
	for _, c := range []struct {
		version Version
		meta    Metadata
		want    string
	}{
		{Version{13, 6}, Metadata{"MAP_TYPE": 272, "TaggedSize": 8}, ""},
		{Version{13, 6}, Metadata{"MAP_TYPE": 272, "TaggedSize": 4}, "this build compresses pointers"},
		{Version{13, 7}, Metadata{"MAP_TYPE": 272, "TaggedSize": 8}, "there is no table for this version"},
		{Version{}, nil, "this build has no v8dbg_* constants"},
	} {
		if got := New(c.version, c.meta).Limitation(); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%v with %v: got %q, want %q", c.version, c.meta, got, c.want)
		}
	}
}

func TestNothingStandsInForAConstant(t *testing.T) {
	l := New(Version{13, 7}, Metadata{"TaggedSize": 8, "Script.name": 40})
	if !l.Script.Name.Is(40) || !l.Script.LineOffset.Is(48) {
		t.Errorf("the script has %+v", l.Script)
	}
	for _, name := range []string{"Script.source", "Script.flags", "Code.flags", "WasmCode.index"} {
		if !slices.Contains(l.Names(""), name) {
			t.Errorf("%s is not missing", name)
		}
	}
	if bare := New(Version{}, nil).Describe(); len(bare) != 1 || !strings.HasPrefix(bare[0], "missing: ") {
		t.Errorf("a build with no constants has %q", bare)
	}
}
