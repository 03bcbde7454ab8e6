package sampler

import "path/filepath"

// SpiderMonkey returns the options that run a workload with default flags. shell
// is a JavaScript shell or a Firefox, and home is a folder that it may write to.
// rounds.js must lie beside the workload.
func SpiderMonkey(shell, home, workload string) Options {
	command := []string{shell}
	if firefox, _ := filepath.Match("firefox*", filepath.Base(shell)); firefox {
		command = append(command, "-xpcshell")
	}
	return Options{
		Command: append(command, "-f", workload, "-f", filepath.Join(filepath.Dir(workload), "rounds.js")),
		Env:     []string{"HOME=" + home, "MOZ_CRASHREPORTER_DISABLE=1"},
		// The first samples are of cold code, and the last of code that Ion has compiled.
		Rest: 400,
	}
}
