package registered

import (
	"math"

	"github.com/jitbt/jitbt/internal/decode"
	"github.com/jitbt/jitbt/internal/target"
)

const (
	stackMapVersion = 3
	// dynamicSize marks a frame that grows or is realigned, and so has a frame pointer.
	dynamicSize = math.MaxUint64
)

type mappedFunction struct {
	start     target.Addr
	frameSize uint64 // without what the call pushed
}

// parseStackMaps returns the functions of a section by their return addresses. A map is a
// header, functions, constants, and then each function's sites. The linker puts the maps
// of all objects end to end. Damage ends the list.
func parseStackMaps(data []byte) map[target.Addr]mappedFunction {
	const alignment, functionSize, constantSize, locationSize, liveSize = 8, 24, 8, 12, 4
	sites := map[target.Addr]mappedFunction{}
	for c := decode.At(data, 0); c.More(); c.Align(alignment) {
		if version := c.U8(); version == 0 {
			continue // padding
		} else if version != stackMapVersion {
			break
		}
		c.Bytes(3) // reserved
		functionCount, constantCount, _ := c.Uint(4), c.Uint(4), c.Uint(4)
		functions := c.Sub(functionCount * functionSize)
		c.Bytes(constantCount * constantSize)
		for functions.More() {
			function := mappedFunction{target.Addr(functions.Uint(8)), functions.Uint(8)}
			for range functions.Uint(8) {
				// A site has an id, an offset, and two lists that each follow padding and a count.
				_, offset := c.Uint(8), c.Uint(4)
				for _, size := range [...]uint64{locationSize, liveSize} {
					c.Uint(2)
					c.Bytes(c.Uint(2) * size)
					c.Align(alignment)
				}
				if c.Failed() {
					return sites
				}
				sites[function.start+target.Addr(offset)] = function
			}
		}
	}
	return sites
}
