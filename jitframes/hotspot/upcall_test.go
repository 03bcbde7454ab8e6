package hotspot

import (
	"encoding/hex"
	"strings"
	"testing"
)

func TestUpcallSavesAreFoundAtAnyOffset(t *testing.T) {
	for want, stores := range map[int]string{
		0:    "48891c24 4c89642408 4c896c2410 4c89742418 4c897c2420",
		0x18: "48895c2418 4c89642420 4c896c2428 4c89742430 4c897c2438",
		0x70: "48895c2470 4c89642478 4c89ac2480000000 4c89b42488000000 4c89bc2490000000",
	} {
		// A lone store of rbx comes first, and a return last.
		code, err := hex.DecodeString(strings.ReplaceAll("48895c2408"+stores+"c3", " ", ""))
		if err != nil {
			t.Fatal(err)
		}
		if slot, end, found := findStores(code, upcallSaves...); !found || slot != want || end != len(code)-1 {
			t.Errorf("% x gives slot %#x, end %d, found %v", code, slot, end, found)
		}
		if _, _, found := findStores(code[:len(code)-2], upcallSaves...); found {
			t.Errorf("% x is found without its last store", code)
		}
	}
}
