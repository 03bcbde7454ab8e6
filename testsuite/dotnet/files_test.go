package dotnet

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/jitbt/jitbt/testsuite/harness"
)

const (
	withLine    = `Plugin\.Run \[jit\] \(\) at .*/Plugin\.cs:7\n.* Tour\.Enter`
	withoutLine = `Plugin\.Run \[jit\] \(\)\n.* Tour\.Enter`
	otherPDB    = `Plugin\.Run \[jit, file and line unknown: Plugin\.pdb is not used: it is for another build of the assembly\] \(\)\n`
	nameless    = `\?\? \[jit, function unknown: method 0x06000001: .*`
	thenCallers = `\] \(\)\n.* Tour\.Enter \[jit\] \(\) at .*Tour\.cs:\d+\n(?s:.*) Tour\.Main`
)

// expect requires that the command's output and warnings match.
func (a *app) expect(pattern string, args ...string) {
	a.Helper()
	if out, warnings := a.jitbt(args...); !regexp.MustCompile(pattern).MatchString(warnings + out) {
		a.Errorf("jitbt %s: no match for %q in:\n%s%s", args, pattern, warnings, harness.Abridge(out))
	}
}

// replace puts a new file in the place of another, with the time at which it was written.
func (a *app) replace(path, with string, written time.Time) {
	data, err := os.ReadFile(with)
	a.check(err)
	os.Remove(path)
	a.check(os.MkdirAll(filepath.Dir(path), 0o755))
	a.check(os.WriteFile(path, data, 0o755))
	a.check(os.Chtimes(path, written, written))
}

// TestVersionsOtherBuilds changes the files of a plug-in under a process and its cores.
func TestVersionsOtherBuilds(t *testing.T) {
	onEachVersion(t, func(a *app) {
		built, before, after := requireApp(a.T, a.major), time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
		dll, pdb := a.path("Plugin.dll"), a.path("Plugin.pdb")
		install := func(folder string, written time.Time) {
			a.replace(dll, filepath.Join(built, folder, "Plugin.dll"), written)
			a.replace(pdb, filepath.Join(built, folder, "Plugin.pdb"), written)
		}
		cmd, pid := a.startTogether("file")
		dump := a.createDump(pid, "normal")
		core := filepath.Join(a.TempDir(), "core")
		a.check(os.Rename(a.kernelCore(cmd), core))
		_, pid = a.startTogether("file")

		// A process has its assemblies in memory, and needs only the PDB.
		a.replace(pdb, built+"/shifted/Plugin.pdb", before)
		for _, args := range [][]string{{"pid", pid}, {"core", core}, {"core", dump}} {
			a.expect(otherPDB, args...)
		}
		a.check(os.WriteFile(pdb, []byte("BSJB and no more"), 0o644))
		a.expect(`Plugin\.Run \[jit, file and line unknown: Plugin\.pdb is not used`, "pid", pid)
		a.check(os.Remove(pdb))
		a.expect(withoutLine, "pid", pid)
		grown, err := os.ReadFile(built + "/grown/Plugin.dll")
		a.check(err)
		a.check(os.WriteFile(dll, grown, 0o644))
		a.expect(nameless+`has been overwritten since it was loaded`+thenCallers, "pid", pid)

		install("", before)
		_, pid = a.startTogether("file")
		a.check(os.Remove(dll))
		a.expect(withLine, "pid", pid)
		a.expect(nameless+`Plugin\.dll is not on this machine`+thenCallers, "core", core)

		install("grown", before)
		a.expect(nameless+`it is not the build that was loaded`+thenCallers, "core", core)
		if text := a.gdb(a.launcher, core).Run("thread apply all bt"); !regexp.MustCompile(nameless + "not the build").MatchString(text) {
			a.Errorf("gdb uses another build:\n%s", text)
		}

		// Only its time tells this build from the one in a kernel's core. createdump keeps the header.
		install("shifted", after)
		a.expect(nameless+`it was written after the core`, "core", core)
		a.expect(otherPDB, "core", dump)
		for _, name := range []string{"Plugin.dll", "Plugin.pdb"} {
			a.replace(filepath.Join(filepath.Dir(core), name), filepath.Join(built, name), after)
		}
		a.expect(withLine, "core", core)
	})
}

// moveRuntime has the app use a copy of the runtime's library, and links to its other files. It returns their folder.
func (a *app) moveRuntime(change func(library []byte) []byte) string {
	home := filepath.Join(a.TempDir(), "dotnet")
	shared, _ := filepath.Glob(filepath.Join(filepath.Dir(a.launcher), "shared/Microsoft.NETCore.App/*/*"))
	folder := filepath.Join(home, "shared/Microsoft.NETCore.App", filepath.Base(filepath.Dir(shared[0])))
	a.replace(filepath.Join(home, "dotnet"), a.launcher, time.Now())
	a.check(os.MkdirAll(folder, 0o755))
	a.check(os.Symlink(filepath.Join(filepath.Dir(a.launcher), "host"), filepath.Join(home, "host")))
	for _, path := range shared {
		switch name := filepath.Base(path); name {
		case "libcoreclr.so", "System.Private.CoreLib.dll":
			data, err := os.ReadFile(path)
			if a.check(err); name == "libcoreclr.so" {
				data = change(data)
			}
			a.check(os.WriteFile(filepath.Join(folder, name), data, 0o644))
		default:
			a.check(os.Symlink(path, filepath.Join(folder, name)))
		}
	}
	a.launcher = filepath.Join(home, "dotnet")
	return folder
}

func TestVersionsUnknownVersion(t *testing.T) {
	t.Parallel()
	a := newApp(t, "10")
	a.moveRuntime(func(library []byte) []byte {
		return bytes.ReplaceAll(library, []byte("@(#)Version 10."), []byte("@(#)Version 17."))
	})
	_, pid := a.startTogether("library")
	a.expect(`warning: .*\.NET 17\.0\.\d+ is not supported.*jitbt knows \.NET 8, 9 and 10`, "pid", pid)
	a.expect(`read.*\n#\d+ +0x\w+ in \?\? \[jit\] \(\)\nBacktrace stopped: .*\.NET 17\.0\.\d+ is not supported\n\z`, "pid", pid, "--thread", pid)
}

// Without its file, precompiled code cannot even be unwound.
func TestVersionsMissingFramework(t *testing.T) {
	t.Parallel()
	a := newApp(t, "9")
	library := filepath.Join(a.moveRuntime(bytes.Clone), "System.Private.CoreLib.dll")
	cmd, pid := a.startTogether("library")
	core := a.kernelCore(cmd)
	a.check(os.Rename(library, a.path("hidden")))
	a.expect(`<Library>.*\n#.* \?\? \[r2r, function unknown: .*\nBacktrace stopped: .*CoreLib\.dll is not on this machine\n\z`, "core", core, "--thread", pid)
	root := a.TempDir()
	a.check(os.Rename(a.path("hidden"), filepath.Join(root, filepath.Base(library))))
	a.expect(`System\.Array\.ForEach \[r2r\] \(\)\n(?s:.*)Tour\.Main`, "core", core, "--thread", pid, "--sysroot", root)
}
