package object_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jitbt/jitbt/internal/object"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

// Each part has a block of awkward size and alignment. The program prints its
// thread pointer and the variable's address, and waits.
const (
	tlsLibrary = `__thread char odd[3] = {1}; __thread _Alignas(128) char root[5];
		void *where(void) { return root; }`
	tlsProgram = `#include <dlfcn.h>
		#include <stdio.h>
		#include <unistd.h>
		__thread char own[7] = {1};
		void *where(void);
		int main(void) {
			printf("%p %p\n", __builtin_thread_pointer(), WHERE());
			fflush(stdout);
			pause();
		}`
)

func TestThreadBlock(t *testing.T) {
	const opened = `-DWHERE=((void *(*)(void))dlsym(dlopen("./lib.so", RTLD_NOW), "where"))`
	dir := t.TempDir()
	gcc := func(t *testing.T, args ...string) {
		cmd := exec.Command("gcc", args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for name, text := range map[string]string{"lib.c": tlsLibrary, "main.c": tlsProgram} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	gcc(t, "-shared", "-fPIC", "-o", "lib.so", "lib.c")

	for name, flags := range map[string][]string{
		"program": {"-DWHERE=where", "lib.c"},
		"static":  {"-DWHERE=where", "lib.c", "-static-pie"},
		"linked":  {"-DWHERE=where", "./lib.so"},
		"opened":  {opened},
	} {
		t.Run(name, func(t *testing.T) {
			gcc(t, append([]string{"-o", name, "main.c"}, flags...)...)
			cmd := exec.Command(filepath.Join(dir, name))
			cmd.Dir = dir
			out, err := cmd.StdoutPipe()
			if err == nil {
				err = cmd.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			defer cmd.Wait()
			defer cmd.Process.Kill()
			var pointer, want target.Addr
			if _, err := fmt.Fscan(out, &pointer, &want); err != nil {
				t.Fatal(err)
			}

			process, err := live.Open(cmd.Process.Pid)
			if err != nil {
				t.Fatal(err)
			}
			defer process.Close()
			space := object.NewSpace(process)
			defer space.Close()
			root, module := space.Lookup("root")
			if module == nil {
				t.Fatal("the variable was not found")
			}
			if block, err := module.ThreadBlock(pointer); block+root.Addr != want || err != nil {
				t.Errorf("got %v, %v; want %v", block+root.Addr, err, want)
			}
		})
	}
}
