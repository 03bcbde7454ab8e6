package main

import (
	"strconv"

	"github.com/jitbt/jitbt/testsuite/sampler"
)

func init() { register("core-java", benchJavaCore) }

// benchJavaCore has jhsdb do less than jitbt, as it shows no native frames. With --mixed it
// loses Java frames.
func benchJavaCore(w *workspace) ([]comparison, error) {
	const (
		threads, depth = 200, 30
		core           = "core-java"
	)
	bin := sampler.JDK("17") + "/bin/"
	if _, err := w.run(bin+"javac", "-d", ".", "programs/Threads.java"); err != nil {
		return nil, err
	}
	// gcore writes out all that the JVM has reserved, hence the limits.
	if _, err := w.run(w.gdb, "-nx", "-batch", "-ex", "set environment MALLOC_ARENA_MAX 1", "-ex", "handle SIGSEGV nostop noprint pass",
		"-ex", "set breakpoint pending on", "-ex", "break JVM_Halt", "-ex", "run", "-ex", "gcore "+core, "--args", bin+"java",
		"-Xmx32m", "-Xss256k", "-XX:CompressedClassSpaceSize=16m", "-XX:ReservedCodeCacheSize=16m", "-XX:-UsePerfData",
		"Threads", strconv.Itoa(threads), strconv.Itoa(depth)); err != nil {
		return nil, err
	}
	ours := wantCounts{` in Threads\.down \[.*Threads\.java:7$`: threads * depth}
	peer := wantCounts{` Threads\.down\(.* line=7\b`: threads * depth}
	return []comparison{{
		what: "core, 200 Java threads of 30 calls", against: "jhsdb jstack",
		ours: w.wholeProcess("", ours.check, w.jitbt(), "core", core, "--full"),
		peer: w.wholeProcess("", peer.check, bin+"jhsdb", "jstack", "--exe", bin+"java", "--core", core),
		goal: timesFaster(20).underMB(100),
	}}, nil
}
