package sampler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// DotNetPath returns the launcher of a major version that scripts/setup has installed. That of 10 has the SDK.
func DotNetPath(major string) string {
	if major == "10" {
		return Installed("dotnet-sdk-10", "lib/dotnet/dotnet")
	}
	return Installed("dotnet-runtime-"+major, "lib/dotnet/dotnet")
}

// DotNetEnv keeps a runtime from calling home and from needing ICU, and has it leave its sockets in dir.
func DotNetEnv(dir string) []string {
	return []string{"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "TMPDIR=" + dir}
}

// beside returns the files in a launcher's folder that match a pattern.
func beside(launcher, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(launcher), pattern))
	return paths
}

func cscPath() string {
	return strings.Join(beside(DotNetPath("10"), "sdk/*/Roslyn/bincore/csc.dll"), "")
}

// RuntimeConfig, as NAME.runtimeconfig.json, lets NAME.dll run on .NET 8 and later.
const RuntimeConfig = `{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}, "rollForward": "Major"}}`

// CSharpCommand builds NAME.dll and its PDB, once it is given sources. It needs no project and no network.
func CSharpCommand(name string) []string {
	command := []string{DotNetPath("10"), cscPath(), "-nologo", "-unsafe", "-optimize+", "-debug:portable", "-deterministic", "-out:" + name + ".dll"}
	for _, path := range beside(DotNetPath("8"), "shared/Microsoft.NETCore.App/*/System*.dll") {
		command = append(command, "-r:"+path)
	}
	return command
}

// CompileCSharp runs CSharpCommand in dir, and writes the RuntimeConfig.
func CompileCSharp(ctx context.Context, dir, name string, args ...string) error {
	command := append(CSharpCommand(name), args...)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), DotNetEnv(dir)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("compiling %s: %w\n%s", name, err, out)
	}
	return os.WriteFile(filepath.Join(dir, name+".runtimeconfig.json"), []byte(RuntimeConfig), 0o644)
}

// DotNet returns the Suite for a launcher, with a workload of Laps.cs: "csc", which needs .NET 10, or "library".
// Gap, Pause and Seed are taken from options. With Distinct it samples the stubs of the first lap instead.
func DotNet(workload string, options Options) Suite {
	return func(ctx context.Context, launcher, scratch string, stops int) (Score, error) {
		dir, err := unpackWorkloads(scratch)
		if err != nil {
			return nil, err
		}
		dir = filepath.Join(dir, "workloads", "dotnet")
		if err := CompileCSharp(ctx, dir, "Laps", "Laps.cs"); err != nil {
			return nil, err
		}
		options.Command = []string{launcher, filepath.Join(dir, "Laps.dll"), workload}
		if workload == "csc" {
			options.Command = append(options.Command, cscPath(), "-nologo", "-noconfig", "-parallel-", "-optimize+", "-debug:portable", "-t:library",
				"-r:"+beside(launcher, "packs/Microsoft.NETCore.App.Ref/*/ref/*/System.Runtime.dll")[0],
				"-out:"+filepath.Join(dir, "Input.dll"), filepath.Join(dir, "Input.cs"))
		}
		// The jitdump is the runtime's own list of its methods. That of .NET 10 ends at the first stub, unless stubs are left out.
		options.Env = append(DotNetEnv(dir), "DOTNET_PerfMapEnabled=2", "DOTNET_PerfMapStubGranularity=4", "DOTNET_PerfMapJitDumpPath="+dir)
		options.Stops, options.Pause = stops, cmp.Or(options.Pause, 100*time.Millisecond)
		return runDotNet(ctx, options, dir)
	}
}
