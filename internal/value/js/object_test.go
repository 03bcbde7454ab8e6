package js

import (
	"math"
	"testing"
)

func TestDateIsWrittenAsToISOString(t *testing.T) {
	for milliseconds, want := range map[float64]string{
		1577934245006: "Date(2020-01-02T03:04:05.006Z)", -1: "Date(1969-12-31T23:59:59.999Z)", math.NaN(): "Date(invalid)",
		8.64e15: "Date(+275760-09-13T00:00:00.000Z)", -8.64e15: "Date(-271821-04-20T00:00:00.000Z)",
	} {
		if got := Date(milliseconds); got != want {
			t.Errorf("%v is %s, want %s", milliseconds, got, want)
		}
	}
}

func TestHalf(t *testing.T) {
	for bits, want := range map[uint16]string{
		0: "0", 0x8000: "-0", 0x3e00: "1.5", 0xfbff: "-65504", 1: "5.960464477539063e-8", 0x7c00: "Infinity", 0x7e00: "NaN",
	} {
		if got := Number(Half(bits)); got != want {
			t.Errorf("%#x is %s, want %s", bits, got, want)
		}
	}
}
