package sidefile

import (
	"os"
	"testing"
	"time"
)

func TestLeftovers(t *testing.T) {
	const old, warning = "1000 8 stale\n", "before an exec"
	for name, test := range map[string]struct{ text, want, warning string }{
		"appended elsewhere": {old + "2000 8 other\n", "", warning},
		"appended here":      {old + "1000 8 fresh\n", "fresh", warning},
		"written anew":       {"1000 8 fresh\n2000 8 other\n", "fresh", ""},
		"the same anew":      {old, "stale", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.must(os.Chtimes(f.write(ownMap, old), time.Time{}, time.Now().Add(-time.Second)))
			f.names = New(f.names.space, Files{Execs: []Exec{NoteExec(f.identity)}})
			f.expect("", warning)
			f.write(ownMap, test.text)
			f.expect(test.want, test.warning)
		})
	}
}
