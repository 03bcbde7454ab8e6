package live

import (
	"io"
	"os"
	"strings"

	"github.com/jitbt/jitbt/internal/limits"
)

// Command returns the start of the command line, with spaces between its words as
// in a core. It is empty if it cannot be read.
func (p *Process) Command() string {
	var words []byte
	_ = p.viaLiveThread(func(tid int) error {
		file, err := os.Open(procPath(tid, "cmdline"))
		if err != nil {
			return err
		}
		defer file.Close()
		if words, err = io.ReadAll(io.LimitReader(file, limits.CommandLine)); len(words) == 0 {
			return os.ErrNotExist // as for a thread that has exited
		}
		return err
	})
	program, arguments, _ := strings.Cut(string(words), "\x00")
	if arguments != "" && strings.TrimSpace(program) == "" {
		program = `""` // or the first argument would be shown as the program
	}
	return strings.TrimSpace(program + " " + strings.ReplaceAll(arguments, "\x00", " "))
}
