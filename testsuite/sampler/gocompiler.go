package sampler

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jitbt/jitbt/internal/engine"
	"github.com/jitbt/jitbt/internal/report"
	"github.com/jitbt/jitbt/internal/target"
	"github.com/jitbt/jitbt/internal/target/live"
)

// GoCompiler is the Suite for a toolchain's compiler, as that compiles go/parser. Each stop is of a new run.
func GoCompiler(ctx context.Context, goCommand, scratch string, stops int) (Score, error) {
	command, err := compileCommand(ctx, goCommand, scratch)
	if err != nil {
		return nil, err
	}
	whole := exec.CommandContext(ctx, command[0], command[1:]...)
	if out, err := whole.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("the compiler: %w\n%s", err, out)
	}
	work := whole.ProcessState.UserTime() + whole.ProcessState.SystemTime()
	random, score := rand.New(rand.NewPCG(1, 0)), Score{}
	for tries := 0; score.Total() < stops; tries++ {
		if tries > 2*stops+50 {
			return score, errors.New("most runs gave no trace")
		}
		stop, err := quitAt(ctx, command, time.Duration(random.Int64N(int64(work))), random)
		if err != nil {
			return score, err
		}
		if stop != nil {
			score[stop.Outcome] = append(score[stop.Outcome], stop)
		}
	}
	return score, nil
}

func compileCommand(ctx context.Context, goCommand, dir string) ([]string, error) {
	const compiled = "go/parser"
	imports, importsErr := runGo(ctx, goCommand, dir, "list", "-export", "-deps", "-f", "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}", compiled)
	files, filesErr := runGo(ctx, goCommand, dir, "list", "-f", "{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}", compiled)
	tools, toolsErr := runGo(ctx, goCommand, dir, "env", "GOTOOLDIR")
	config := filepath.Join(dir, "importcfg")
	err := errors.Join(importsErr, filesErr, toolsErr, os.WriteFile(config, []byte(imports), 0o600))
	command := []string{filepath.Join(tools, "compile"), "-c=2", "-std", "-p", compiled, "-importcfg", config, "-o", filepath.Join(dir, "out.o")}
	return append(command, strings.Split(files, "\n")...), err
}

// quitAt stops a running thread once the program has had so much CPU time, walks it, and then has Go
// print its own trace of that very instruction. It returns nil if that comes to nothing.
func quitAt(ctx context.Context, command []string, after time.Duration, random *rand.Rand) (*Stop, error) {
	var printed strings.Builder
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stderr = []string{"GOTRACEBACK=system"}, &printed
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	pid := cmd.Process.Pid
	for cpuTime(pid) < after && threadState(pid, pid) != "Z" && ctx.Err() == nil {
		time.Sleep(500 * time.Microsecond)
	}
	stop := walkAndQuit(pid, random)
	if stop == nil {
		_ = cmd.Process.Kill()
	}
	if _ = cmd.Wait(); stop == nil || !stop.judgeByGoTrace(printed.String()) {
		return nil, ctx.Err()
	}
	return stop, ctx.Err()
}

func threadState(pid, thread int) string {
	_, rest, _ := strings.Cut(threadFile(pid, thread, "stat"), ") ")
	state, _, _ := strings.Cut(rest, " ")
	return state
}

// walkAndQuit returns nil if the program has ended, or has no thread that runs.
func walkAndQuit(pid int, random *rand.Rand) (stop *Stop) {
	process, err := live.Open(pid)
	if err != nil {
		return nil
	}
	defer process.Close()
	running := slices.DeleteFunc(process.Threads(), func(id int) bool { return threadState(pid, id) != "R" })
	if len(running) == 0 {
		return nil
	}
	chosen := running[random.IntN(len(running))]
	_ = process.WhileStopped(func(threads []target.Thread) error {
		at := slices.IndexFunc(threads, func(t target.Thread) bool { return t.ID == chosen && t.Problem == "" })
		if at < 0 {
			return nil
		}
		e := engine.Open(process, engineOptions)
		defer e.Close()
		stacks := []report.Stack{e.Capture(threads[at], report.Selection{})}
		e.NameAll(stacks)
		stop = &Stop{Walk: stacks[0]}
		stop.pc, _ = threads[at].Regs.Get(process.Arch().PC)
		stop.sp, _ = threads[at].Regs.Get(process.Arch().SP)
		return unix.Tgkill(pid, chosen, unix.SIGQUIT)
	})
	return stop
}
