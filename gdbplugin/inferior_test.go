package main

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jitbt/jitbt/internal/target"
)

func TestACoreIsDescribedOnce(t *testing.T) {
	queries := 0
	core := &inferior{host: host{query: func() []byte {
		queries++
		answer, _ := json.Marshal(map[string][]byte{
			"segments": []byte("\t0x1000 - 0x2000 is load1\n\t0x3000 - 0x4000 is load2a\n\t0x5000 - 0x6000 is .text\n"),
			"sections": []byte(" [7]  0x00003000->0x00004000 at 0x00001000: load2a ALLOC LOAD CODE HAS_CONTENTS\n"),
		})
		return answer
	}}}
	want := []target.Mapping{{Start: 0x1000, End: 0x2000}, {Start: 0x3000, End: 0x4000, Executable: true}}
	for range 3 {
		got, err := core.Mappings()
		if diff := cmp.Diff(want, got); err != nil || diff != "" || queries != 1 {
			t.Fatalf("after %d queries: %v, -want +got:\n%s", queries, err, diff)
		}
	}
}
