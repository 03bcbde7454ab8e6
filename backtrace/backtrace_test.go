package backtrace_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/jitbt/jitbt/backtrace"
)

// parked runs testdata/parked.c for the tests and the examples.
var parked *exec.Cmd

func TestMain(m *testing.M) {
	if err := runBesideParked(m); err != nil {
		log.Fatal(err)
	}
}

func runBesideParked(m *testing.M) error {
	dir, err := os.MkdirTemp("", "backtrace")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	parked = exec.Command(filepath.Join(dir, "parked"))
	if output, err := exec.Command("gcc", "-g", "-o", parked.Path, "testdata/parked.c").CombinedOutput(); err != nil {
		return fmt.Errorf("gcc: %w\n%s", err, output)
	}
	stdin, inErr := parked.StdinPipe()
	stdout, outErr := parked.StdoutPipe()
	if err := errors.Join(inErr, outErr, parked.Start()); err != nil {
		return err
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		return err
	}
	m.Run()
	// It ends well only if being read did not break its system call.
	return errors.Join(stdin.Close(), parked.Wait())
}

func TestReadProcess(t *testing.T) {
	pid := parked.Process.Pid
	report, err := backtrace.ReadProcess(pid, backtrace.Options{Thread: pid})
	if err != nil {
		t.Fatal(err)
	}
	if report.PID() != pid || report.Signal() != 0 || len(report.Warnings()) != 0 {
		t.Errorf("pid %d, signal %d, warnings %q", report.PID(), report.Signal(), report.Warnings())
	}
	threads := report.Threads()
	if diff := cmp.Diff([]backtrace.Thread{{ID: pid, Name: "parked"}}, threads, cmpopts.IgnoreUnexported(backtrace.Thread{})); diff != "" {
		t.Fatalf("threads (-want +got):\n%s", diff)
	}

	module, _ := filepath.EvalSymlinks(parked.Path)
	want := []backtrace.Frame{
		{Function: "park", Line: 6, Module: module, Inlined: true},
		{Function: "serve", Line: 9, Module: module},
		{Function: "main", Line: 11, Module: module},
	}
	own := slices.DeleteFunc(slices.Collect(threads[0].Frames()), func(frame backtrace.Frame) bool {
		return filepath.Base(frame.File) != "parked.c"
	})
	if diff := cmp.Diff(want, own, cmpopts.IgnoreFields(backtrace.Frame{}, "PC", "File")); diff != "" {
		t.Errorf("frames (-want +got):\n%s", diff)
	}

	var text strings.Builder
	if err := report.WriteText(&text, backtrace.Format{}); err != nil || !strings.Contains(text.String(), " in serve () at ") {
		t.Errorf("text (%v):\n%s", err, &text)
	}
}

func TestUnknownThread(t *testing.T) {
	_, err := backtrace.ReadProcess(parked.Process.Pid, backtrace.Options{Thread: os.Getpid()})
	if want := fmt.Sprintf("has no thread %d", os.Getpid()); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestMissingCore(t *testing.T) {
	if _, err := backtrace.ReadCore(filepath.Join(t.TempDir(), "core"), backtrace.Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want fs.ErrNotExist", err)
	}
}
