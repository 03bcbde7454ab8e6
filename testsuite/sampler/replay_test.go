package sampler

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jitbt/jitbt/internal/target"
)

// Nothing describes the generated code of tricks.c, so its stops are failures. The
// program has ended by the time that they are replayed.
func TestReplay(t *testing.T) {
	program := buildTricks(t)
	for _, trick := range []string{"forge", "signal"} {
		score, err := Run(t.Context(), Options{Command: []string{program, trick}, Stops: 40, Gap: 1})
		if err == nil {
			err = score.Save(t.TempDir())
		}
		if err != nil {
			t.Fatal(err)
		}
		saved := slices.DeleteFunc(score.Failures(), func(stop *Stop) bool { return stop.File == "" })
		if len(saved) < mostSaved {
			t.Fatalf("%s: %d are saved of %v", trick, len(saved), score)
		}
		for _, stop := range saved {
			again, account, err := Replay(stop.File)
			if err != nil {
				t.Fatal(err)
			}
			if again.String() != account || stop.String() != account+replayAdvice+stop.File+"\n" || !slices.Equal(again.Truth, stop.Truth) {
				t.Errorf("the stop was\n%vits file says\n%sand its replay\n%v", stop, account, again)
			}
		}
		checkReplayReadsTheFile(t, saved[len(saved)-1])
	}
	if _, _, err := Replay(program); err == nil {
		t.Error("a program passes for a saved stop")
	}
}

func checkReplayReadsTheFile(t *testing.T, stop *Stop) {
	saved, path := stop.saved(), filepath.Join(t.TempDir(), "stop")
	delete(saved.Snapshot.Pages, stop.sp-stop.sp%target.PageSize)
	if err := WriteFile(path, saved); err != nil {
		t.Fatal(err)
	}
	if again, _, err := Replay(path); err != nil || len(again.Walk.Frames) != 1 || !strings.Contains(again.Walk.Stop, errNotSaved.Error()) {
		t.Errorf("without its stack, the replay gives %v (%v)", again, err)
	}
}
