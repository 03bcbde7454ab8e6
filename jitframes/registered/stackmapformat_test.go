package registered

import (
	"encoding/binary"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

// appendMap adds the map of one function, which has a site at each offset from 1 to sites.
func appendMap(data []byte, f mappedFunction, sites, constants, locations, live int) []byte {
	put := func(values ...any) {
		for _, value := range values {
			data, _ = binary.Append(data, binary.LittleEndian, value)
		}
	}
	pad := func(size int) { put(make([]byte, size+-(len(data)+size)&7)) }
	put([]uint32{3, 1, uint32(constants), uint32(sites)}, f.start, f.frameSize, uint64(sites))
	pad(8 * constants)
	for site := range sites {
		put(uint64(site), uint32(site+1), []uint16{0, uint16(locations)})
		pad(12 * locations)
		put([]uint16{0, uint16(live)})
		pad(4 * live)
	}
	return data
}

func TestStackMapsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		few := func(name string) int { return rapid.IntRange(0, 4).Draw(t, name) }
		var data []byte
		want := map[target.Addr]mappedFunction{}
		for n := range few("maps") {
			f, sites := mappedFunction{function(n), rapid.Uint64().Draw(t, "size")}, few("sites")
			data = appendMap(data, f, sites, few("constants"), few("locations"), few("live"))
			data = append(data, make([]byte, 8*few("padding"))...)
			for site := range target.Addr(sites) {
				want[f.start+site+1] = f
			}
		}
		if got := parseStackMaps(data); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		for pc, f := range parseStackMaps(data[:rapid.IntRange(0, len(data)).Draw(t, "cut")]) {
			if want[pc] != f {
				t.Fatalf("a cut section has %v at %v", f, pc)
			}
		}
	})
}

func FuzzStackMaps(f *testing.F) {
	f.Add(appendMap(nil, mappedFunction{codeBase, 24}, 2, 1, 3, 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		const siteHeaderSize = 16
		if sites := parseStackMaps(data); len(sites) > len(data)/siteHeaderSize {
			t.Errorf("%d sites in %d bytes", len(sites), len(data))
		}
	})
}
