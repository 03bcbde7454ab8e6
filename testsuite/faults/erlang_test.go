package faults

import "github.com/jitbt/jitbt/testsuite/sampler"

// erlang runs a stripped copy of the emulator.
func erlang(release string) suite {
	erl := sampler.ErlangPath(release)
	build := `cp "$T/beam/programs/scenes.erl" "$W/erlang/work.erl" .
		set -- $('` + erl + `' -noinput -eval '[{ok, _} = compile:file(M, [report_errors]) || M <- [scenes, work]], io:format("~s ~s", [code:root_dir(), os:getenv("BINDIR")]), halt()')
		ln -s "$1" otp; ln -s "$2" bin; strip -o emulator bin/beam.smp
		gcc -O2 -shared -fPIC -I otp/usr/include -o scenes_nif.so "$T/beam/programs/scenes_nif.c"`
	emulator := `env BINDIR="$PWD/bin" ./emulator -S 1:1 -SDcpu 1:1 -SDio 1 -P 1024 `
	run := ` -- -root "$PWD/otp" -bindir "$PWD/bin" -progname erl -- -home . -- -noinput -run `
	return suite{[]string{erl, "gcc", "strip"}, []subject{
		{build: build, command: emulator + run + "scenes main print funs names traced dirty_io bif", stops: 6},
		{command: emulator + run + "work mixed", StopPlan: atRandom},
		{command: emulator + run + "scenes main print green later reloaded", stops: 3, slow: true},
		{command: emulator + run + "work compiler", StopPlan: atRandom, slow: true},
	}}
}
