package object

import (
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
)

func TestFindsDebugFile(t *testing.T) {
	const link = "objcopy --add-gnu-debuglink=program.debug stripped; "
	const noID = "-Wl,--build-id=none"
	for name, test := range map[string]struct{ flags, setup string }{
		"build id":     {"", "mkdir -p root/debug/.build-id/ab; mv program.debug root/debug/.build-id/ab/cdef01.debug"},
		"beside":       {"", link},
		"checksum":     {noID, link},
		"subdirectory": {noID, link + "mkdir .debug; mv program.debug .debug"},
		"tree":         {"", link + `mkdir -p "root/debug$PWD"; mv program.debug "root/debug$PWD"`},
		"same name":    {"", "mkdir .debug; mv program.debug .debug/stripped; objcopy --add-gnu-debuglink=.debug/stripped stripped"},
		"zlib":         {"", "objcopy --compress-debug-sections=zlib program.debug; " + link},
		"zdebug":       {"", "objcopy --compress-debug-sections=zlib-gnu program.debug; " + link},
		"zstd":         {"", "objcopy --compress-debug-sections=zstd program.debug; " + link},
		"dwz":          {"", "cp program.debug twin; dwz -m shared -M shared program.debug twin; " + link},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, "dwz")
			addr := w.split(test.flags)
			w.sh(test.setup)
			file := w.open("stripped")
			file.Debug = DebugOptions{Sysroot: w.path("root"), Dirs: []string{"/debug"}}
			w.wantHidden(file.Locate(addr))
			w.check(file.DebugErr())
		})
	}
}

func TestRefusesDebugFileOfAnotherBuild(t *testing.T) {
	for _, id := range []string{"0x12345678", "none"} {
		w := newWorkshop(t)
		addr := w.split("")
		w.sh("objcopy --add-gnu-debuglink=program.debug stripped", "gcc -g -O1 -rdynamic -o program.debug program.c -Wl,--build-id="+id)
		w.wantRefused(w.open("stripped"), addr, "program.debug is of another build")
	}
}

func TestRefusesHugeSection(t *testing.T) {
	w := newWorkshop(t)
	addr := w.split("-gz")
	data, err := os.ReadFile(w.path("full"))
	w.check(err)
	file, err := newFile("full", data)
	w.check(err)
	const sizeField = 8
	binary.LittleEndian.PutUint64(data[file.findSection(".debug_info").Off+sizeField:], 1<<40)
	if got := file.Locate(addr); got[0] != (Location{Function: "hidden"}) || file.DebugErr() == nil {
		t.Errorf("got %v and error %v", got, file.DebugErr())
	}
}

func TestMiniDebugInfo(t *testing.T) {
	w := newWorkshop(t, "xz")
	addr := w.split("")
	w.sh("objcopy -S --keep-symbol=hidden program.debug mini", "xz mini",
		"objcopy --add-section .gnu_debugdata=mini.xz stripped good",
		"objcopy --add-section .gnu_debugdata=program.c stripped bad")
	if got := w.open("good").Locate(addr)[0].Function; got != "hidden" {
		t.Errorf("got %q", got)
	}
	w.wantRefused(w.open("bad"), addr, "cannot unpack .gnu_debugdata")
}

func TestDebugFrameOfDebugFile(t *testing.T) {
	w := newWorkshop(t)
	addr := w.split("-fno-asynchronous-unwind-tables")
	w.sh("objcopy --compress-debug-sections program.debug", "objcopy --add-gnu-debuglink=program.debug stripped")
	if entry, err := w.open("stripped").FrameEntry(uint64(addr)); err != nil || entry.Start != uint64(addr) {
		t.Errorf("got an entry at %#x and error %v, want one at %v", entry.Start, err, addr)
	}
}

func TestDownload(t *testing.T) {
	w := newWorkshop(t)
	addr := w.split("")
	w.sh("mkdir -p good/buildid/abcdef01 bad/buildid/abcdef01", "mv program.debug good/buildid/abcdef01/debuginfo",
		"gcc -g -O1 -rdynamic -o bad/buildid/abcdef01/debuginfo program.c")
	server := httptest.NewServer(http.FileServer(http.Dir(w.dir)))
	defer server.Close()
	t.Setenv("DEBUGINFOD_CACHE_PATH", w.path("cache"))

	file := w.open("stripped")
	file.Debug.Servers = []string{server.URL + "/bad"}
	w.wantRefused(file, addr, "another build")

	file = w.open("stripped")
	file.Debug.Servers = []string{server.URL + "/good"}
	if symbol, ok := file.symbolAt(addr); ok {
		t.Errorf("Symbol downloaded %v", symbol)
	}
	w.wantHidden(file.Locate(addr))
	if symbol, _ := file.symbolAt(addr); symbol.Name != "hidden" {
		t.Errorf("after the download, Symbol gives %v", symbol)
	}
}
