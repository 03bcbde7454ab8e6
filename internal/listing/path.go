package listing

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A Path says where the files of scripts are looked for.
type Path struct {
	// Substitutions are gdb's rules, each from a folder to another. The first that fits is used.
	Substitutions [][2]string
	// Process is set for a live process on this machine, which may see other files than we do.
	Process target.ProcDir
	Folders []string
}

// A File is a script's file as it is now.
type File struct {
	Path     string
	Text     string
	Modified time.Time
	// IsNamesake means that only the last part of its path is the script's.
	IsNamesake bool
}

// Read finds the file that a call names.
func (p *Path) Read(call *unwind.Call) (*File, error) {
	name, isSubstituted := p.substitute(strings.TrimPrefix(call.File, "file://"))
	var paths, namesakes []string
	switch {
	case p.Process != "" && !isSubstituted && filepath.IsAbs(name):
		paths = append(paths, string(p.Process)+"/root"+name, name)
	case filepath.IsAbs(name):
		paths = append(paths, name)
	case p.Process != "" && packageOf(call) == "":
		paths = append(paths, string(p.Process)+"/cwd/"+name)
	}
	for _, folder := range p.Folders {
		paths = append(paths, filepath.Join(folder, packageOf(call), name))
		namesakes = append(namesakes, filepath.Join(folder, filepath.Base(name)))
	}
	for i, path := range append(paths, namesakes...) {
		if file, err := target.OpenRegular(path); err == nil {
			defer file.Close()
			return read(file, i >= len(paths))
		}
	}
	return nil, fmt.Errorf(`%s is not found; "directory" and "set substitute-path" say where to look`, name)
}

func read(file *os.File, isNamesake bool) (*File, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > unwind.MaxSource {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a script", file.Name(), unwind.MaxSource>>20)
	}
	text, err := io.ReadAll(io.LimitReader(file, unwind.MaxSource))
	return &File{file.Name(), string(text), info.ModTime(), isNamesake}, err
}

func (p *Path) substitute(name string) (string, bool) {
	for _, rule := range p.Substitutions {
		if rest, found := strings.CutPrefix(name, rule[0]); found && (rest == "" || rest[0] == '/') {
			return rule[1] + rest, true
		}
	}
	return name, false
}

// packageOf gives the folders of a call such as a.b.Class.method, whose file is a bare name.
func packageOf(call *unwind.Call) string {
	parts := strings.Split(call.Function, ".")
	if call.Column > 0 || strings.Contains(call.File, "/") || len(parts) < 2 {
		return ""
	}
	return filepath.Join(parts[:len(parts)-2]...)
}
