// Package faults walks real stops of every runtime through damaged memory.
//
// Each stop is first walked as it is, to learn which bytes jitbt reads and from
// where in its code. Then each damaged walk has runtimes that were detected anew,
// and either wrong bytes, words and registers, or reads that fail. It asks for all
// that a user can. A walk fails the test if it panics, even where the engine
// recovers, or if it goes over a budget of reads, CPU time or allocated bytes.
//
// Wrong bytes can make any stack look right, but failed reads cannot. So a walk
// with those alone must also be honest: it shows no frame, name, line or argument
// that differs from the clean walk's, and leaves none out, unless it says so.
// Only the kinds of a runtime's own frames are not compared.
//
// A plain go test makes 200 walks for each runtime, and checks honesty only where
// each run is the same: at stops that are not random, with single fields lost. For more:
//
//	go test ./testsuite/faults -v -timeout 0 -run 'TestDamage' -walks 10000 -seed 2
//
// TestVersionsDamage does the same for the versions that make test-versions installs.
// The seed fixes the damage, but no two runs stop alike. So a failure saves its stop
// and its damage in a file, and prints the command that replays it.
package faults
