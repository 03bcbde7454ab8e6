package backtrace_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/jitbt/jitbt/backtrace"
)

func ExampleReadProcess() {
	report, err := backtrace.ReadProcess(parked.Process.Pid, backtrace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for frame := range report.Threads()[0].Frames() {
		if file := filepath.Base(frame.File); file == "parked.c" {
			fmt.Printf("%s at %s:%d\n", frame.Function, file, frame.Line)
		}
	}
	// Output:
	// park at parked.c:6
	// serve at parked.c:9
	// main at parked.c:11
}

func ExampleReadCore() {
	report, err := backtrace.ReadCore("core.4711", backtrace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := report.WriteText(os.Stdout, backtrace.Format{Fold: true}); err != nil {
		log.Fatal(err)
	}
}
