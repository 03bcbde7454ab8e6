package registered

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/jitbt/jitbt/internal/target"
)

// A stack map is a header, functions, constants, and then each function's sites.
const (
	stackMapVersion = 3
	mapAlignment    = 8

	mapHeaderSize = 16
	mapFunctions  = 4
	mapConstants  = 8

	functionSize      = 24
	functionFrameSize = 8
	functionSites     = 16
	constantSize      = 8

	// A site is a header, locations, and then the registers that are live.
	siteHeaderSize = 16
	siteOffset     = 8
	siteLocations  = 14
	locationSize   = 12
	liveHeaderSize = 4
	liveCount      = 2
	liveSize       = 4

	// dynamicSize marks a frame that grows or is realigned, and so has a frame pointer.
	dynamicSize = math.MaxUint64
)

type mappedFunction struct {
	start     target.Addr
	frameSize uint64 // without what the call pushed
}

// parseStackMaps returns the functions of a section by their return addresses.
// The linker puts the maps of all objects end to end. Damage ends the list.
func parseStackMaps(data []byte) map[target.Addr]mappedFunction {
	sites, le := map[target.Addr]mappedFunction{}, binary.LittleEndian
	at := 0
	// take returns nil from the first overrun on.
	take := func(size int) []byte {
		if at += size; at > len(data) {
			return nil
		}
		return data[at-size : at]
	}
	align := func() { at += -at & (mapAlignment - 1) }
	for {
		for at < len(data) && data[at] == 0 {
			at += mapAlignment
		}
		header := take(mapHeaderSize)
		if header == nil || header[0] != stackMapVersion {
			return sites
		}
		functions := take(int(le.Uint32(header[mapFunctions:])) * functionSize)
		take(int(le.Uint32(header[mapConstants:])) * constantSize)
		for raw := range slices.Chunk(functions, functionSize) {
			function := mappedFunction{target.Addr(le.Uint64(raw)), le.Uint64(raw[functionFrameSize:])}
			for range le.Uint64(raw[functionSites:]) {
				site := take(siteHeaderSize)
				if site == nil {
					return sites
				}
				take(int(le.Uint16(site[siteLocations:])) * locationSize)
				align()
				live := take(liveHeaderSize)
				if live == nil {
					return sites
				}
				take(int(le.Uint16(live[liveCount:])) * liveSize)
				align()
				sites[function.start+target.Addr(le.Uint32(site[siteOffset:]))] = function
			}
		}
	}
}
