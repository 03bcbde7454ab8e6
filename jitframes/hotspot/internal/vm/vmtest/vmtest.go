// Package vmtest helps the tests of packages that read a JVM.
package vmtest

import (
	"errors"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/vm"
)

// Base is the address of the data of a Reader.
const Base target.Addr = 0x10000

// Reader reads data as a JVM of this version would hold it. The tables have these constants, sizes and offsets.
func Reader(major int, entries map[string]int, data []byte) vm.Reader {
	tables := vm.NewTables(map[string]vm.Entry{"int": {Size: 4, Signed: true}})
	tables.Major = major
	for name, value := range entries {
		tables.Entries[name] = vm.Entry{Field: vm.JVMTables.Gives(value), TypeName: "int"}
	}
	return tables.Reader(target.NewMemory(func(p []byte, at target.Addr) error {
		if at < Base || at-Base >= target.Addr(len(data)) {
			return errors.New("not there")
		}
		clear(p[copy(p, data[at-Base:]):])
		return nil
	}))
}

// Compress appends integers as a JVM of this version encodes them.
func Compress(data []byte, major int, values ...uint32) []byte {
	const firstHighDigit, highDigits = 192, 64
	var bias uint32
	if major >= 20 {
		bias = 1
	}
	for _, value := range values {
		for i := 1; i < vm.MaxCompressedBytes && value >= firstHighDigit-bias; i++ {
			value -= firstHighDigit - bias
			data, value = append(data, byte(firstHighDigit+value%highDigits)), value/highDigits
		}
		data = append(data, byte(value+bias))
	}
	return data
}
