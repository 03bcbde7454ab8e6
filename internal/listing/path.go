package listing

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/limits"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/unwind"
)

// A Path says where the files of scripts are looked for.
type Path struct {
	// Substitutions are gdb's rules, each from a folder to another. The first that fits is used.
	Substitutions [][2]string
	// Process is set for a live process on this machine, which may see other files than we do.
	Process target.ProcDir
	// Sysroot holds the files of a core under their own paths.
	Sysroot string
	Folders []string
}

// A File is a script's file as it is now.
type File struct {
	Path string
	// Changed is when it was last written or put in place. A copy may keep the Modified of its original.
	Modified, Changed time.Time
	// IsNamesake means that only the last part of its path is the script's.
	IsNamesake bool
}

// Find looks for the file that a call names.
func (p *Path) Find(call *unwind.Call) (*File, error) {
	name := LocalPath(call.File)
	paths, namesakes := p.places(name), []string(nil)
	if packageOf(call) != "" {
		paths = nil // a file of that name in the working folder may be of any package
	}
	name, _ = p.substitute(name)
	for _, folder := range p.Folders {
		paths = append(paths, filepath.Join(folder, packageOf(call), name))
		namesakes = append(namesakes, filepath.Join(folder, filepath.Base(name)))
	}
	for i, path := range append(paths, namesakes...) {
		if file, err := describe(path); err == nil {
			file.IsNamesake = i >= len(paths)
			return file, nil
		}
	}
	return nil, fmt.Errorf(`%s is not found; "directory" and "set substitute-path" say where to look`, name)
}

// FindExact looks for a file by the name that the process has for it, and tries no folders.
func (p *Path) FindExact(name string) (file *File, err error) {
	for _, path := range p.places(name) {
		if file, err = describe(path); err == nil {
			break
		}
	}
	return file, err
}

// places lists where a file of the process's may be for us.
func (p *Path) places(name string) []string {
	switch moved, isMoved := p.substitute(name); {
	case isMoved:
		return []string{moved}
	case p.Process != "" && filepath.IsAbs(name):
		return []string{string(p.Process) + "/root" + name, name}
	case p.Process != "":
		return []string{string(p.Process) + "/cwd/" + name, name}
	case p.Sysroot != "":
		return []string{filepath.Join(p.Sysroot, name), name}
	}
	return []string{name}
}

func describe(path string) (*File, error) {
	file, err := target.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var info unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &info); err != nil {
		return nil, err
	}
	return &File{Path: path, Modified: time.Unix(info.Mtim.Unix()), Changed: time.Unix(info.Ctim.Unix())}, nil
}

// Read gives the file's text, unless that has over limit bytes.
func (f *File) Read(limit int64) (string, error) {
	file, err := target.OpenRegular(f.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > limit {
		return "", fmt.Errorf("%s is over the limit of %s", f.Path, limits.Size(limit))
	}
	var text strings.Builder
	if err := limits.Allocate(int(info.Size()), func() { text.Grow(int(info.Size())) }); err != nil {
		return "", err
	}
	_, err = io.Copy(&text, io.LimitReader(file, info.Size()))
	return text.String(), err
}

// LocalPath turns a file URL into a path, and leaves any other name alone.
func LocalPath(name string) string {
	if parsed, err := url.Parse(name); err == nil && parsed.Scheme == "file" && parsed.Path != "" && (parsed.Host == "" || parsed.Host == "localhost") {
		return parsed.Path
	}
	return name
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
