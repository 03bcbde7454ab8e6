package object

import (
	"bufio"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

// emulated is qemu-user's process, which has its guest's memory at the guest's addresses.
type emulated struct{ target.Process }

func (emulated) Arch() *target.Arch { return target.ARM64 }

func TestThreadLocals(t *testing.T) {
	const opened = `'-DWHERE=((void *(*)(void))dlsym((dlopen("./other.so", RTLD_NOW), dlopen("./lib.so", RTLD_NOW)), "where"))'`
	for compiler, emulator := range map[string]string{"gcc": "", "musl-gcc": "", "aarch64-linux-gnu-gcc": "qemu-aarch64 -L /usr/aarch64-linux-gnu"} {
		t.Run(compiler, func(t *testing.T) {
			w := newWorkshop(t, compiler, strings.Fields(emulator + " sh")[0])
			// Each block has an awkward size and alignment. plain.so has none, and so no module id.
			w.sh(`echo '__thread char odd[3] = {1}; __thread _Alignas(128) char root[5]; void *where(void) { return root; }' >lib.c`,
				`echo '__thread char other[9];' >other.c; echo 'int plain;' >plain.c`,
				`for name in lib other plain; do `+compiler+` -shared -fPIC -o $name.so $name.c; done`)
			for name, flags := range map[string]string{
				"program": "-DWHERE=where lib.c",
				"static":  "-DWHERE=where lib.c -static",
				"pie":     "-DWHERE=where lib.c -static-pie",
				"linked":  "-DWHERE=where -Wl,--no-as-needed ./plain.so ./other.so ./lib.so",
				"opened":  opened + " -Wl,--no-as-needed ./plain.so",
			} {
				if name == "pie" && compiler == "musl-gcc" {
					continue // the wrapper cannot link one
				}
				t.Run(name, func(t *testing.T) {
					w := workshop{t, w.dir}
					w.sh(compiler + " -pthread -o " + name + " tls.c " + flags)
					w.checkThreadLocals(emulator, name)
					w.checkThreadLocals(emulator, name+" second")
				})
			}
		})
	}
}

// checkThreadLocals runs tls.c, and compares what it prints with what is read from outside.
func (w workshop) checkThreadLocals(emulator, command string) {
	cmd := exec.Command("sh", "-c", "exec "+emulator+" ./"+command)
	cmd.Dir = w.dir
	out, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	defer cmd.Wait()
	defer cmd.Process.Kill()
	line, err := bufio.NewReader(out).ReadString('\n')
	w.check(err)

	running, err := live.Open(cmd.Process.Pid)
	w.check(err)
	defer running.Close()
	var process target.Process = running
	if emulator != "" {
		process = emulated{running}
	}
	space := NewSpace(process)
	defer space.Close()

	var pointer, want target.Addr
	printed := strings.NewReader(line)
	_, err = fmt.Fscan(printed, &pointer, &want)
	w.check(err)
	root, module := space.Lookup("root")
	if module == nil {
		w.Fatal("the variable was not found")
	}
	if block, err := module.ThreadBlock(pointer); block+root.Addr != want || err != nil {
		w.Errorf("%s: root is at %v, %v; want %v", command, block+root.Addr, err, want)
	}
	for range 100 {
		var key uint32
		_, err = fmt.Fscan(printed, &key, &want)
		w.check(err)
		if got, err := space.ThreadSpecific(pointer, key); got != want || err != nil {
			w.Fatalf("%s: key %d has %v, %v; want %v", command, key, got, err, want)
		}
	}
	if got, err := space.ThreadSpecific(pointer, 1024); err == nil {
		w.Errorf("%s: a key past the last has %v", command, got)
	}
}

// Debian has no cross compiler for musl on arm64, so this is its code as gcc 12 compiles it.
func TestMuslValuesOnARM64(t *testing.T) {
	// mrs x1, tpidr_el0; ldur x1, [x1, #-88]; ldr x0, [x1, w0, uxtw #3]; ret
	code := []byte("\x41\xd0\x3b\xd5\x21\x80\x5a\xf8\x20\x58\x60\xf8\xc0\x03\x5f\xd6")
	find := tlsLayouts[target.ARM64].muslValues
	if offset, ok := find(code); offset != -88 || !ok {
		t.Errorf("got %d, %v", offset, ok)
	}
	if offset, ok := find(code[8:]); ok {
		t.Errorf("without the load, got %d", offset)
	}
}
