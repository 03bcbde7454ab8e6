package faults

import (
	"strings"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func dotnet(major string) suite {
	env := "env " + strings.Join(sampler.DotNetEnv("."), " ")
	csc := func(name, args string) string {
		return "echo '" + sampler.RuntimeConfig + "' >" + name + ".runtimeconfig.json; " +
			env + " '" + strings.Join(sampler.CSharpCommand(name), "' '") + "' " + args + "\n"
	}
	run := env + " '" + sampler.DotNetPath(major) + "' "
	build := `P=$T/dotnet/programs; ` + csc("Tour", `"$P"/*.cs`) + csc("Embedded", `-t:library -debug:embedded "$P/Plugin.cs"`)
	return suite{[]string{sampler.DotNetPath(major), sampler.DotNetPath("8"), sampler.DotNetPath("10")}, []subject{
		{build: build, command: run + "Tour.dll osr callback library stackalloc precompiled fault dynamic built embedded thread", stops: 10},
		{build: csc("Laps", `"$W/dotnet/Laps.cs"`), command: run + "Laps.dll library", StopPlan: atRandom, slow: true},
	}}
}
