package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestBestTakesTurnsAndKeepsTheLeast(t *testing.T) {
	var order string
	side := func(mark string, times ...time.Duration) measurement {
		return func() (cost, error) {
			order += mark
			cpu := times[strings.Count(order, mark)-1]
			return cost{cpu, 10 * int(cpu)}, nil
		}
	}
	ours, peer, err := comparison{ours: side("o", 5, 3, 4), peer: side("p", 7, 9, 8)}.best(3)
	if ours != (cost{3, 50}) || peer != (cost{7, 90}) || err != nil || order != "opopop" {
		t.Errorf("got %v, %v, %v in the order %s; want 3ns, 50 MB, 7ns, 90 MB, nil in the order opopop", ours, peer, err, order)
	}
}

func TestBestFailsWithEitherSide(t *testing.T) {
	broken := errors.New("short stack")
	good := func() (cost, error) { return cost{cpu: 1}, nil }
	bad := func() (cost, error) { return cost{}, broken }
	for _, c := range []comparison{{ours: bad, peer: good}, {ours: good, peer: bad}} {
		if _, _, err := c.best(1); !errors.Is(err, broken) {
			t.Errorf("got error %v, want %v", err, broken)
		}
	}
}

func TestTableJudgesGoals(t *testing.T) {
	const ms = time.Millisecond
	row := func(g goal, ours, peer time.Duration) result {
		return result{"a", comparison{what: "bt", against: "gdb", goal: g}, cost{cpu: ours}, cost{cpu: peer}}
	}
	heavy := row(timesFaster(8).underMB(100), 10*ms, 90*ms)
	heavy.oursCost.peakMB = 100
	var got strings.Builder
	err := writeTable(&got, []result{
		row(atMostTimes(2), 20*ms, 10*ms),
		row(atMostTimes(2), 20123456, 10*ms),
		row(addsAtMost(30*ms), 40*ms, 10*ms),
		row(addsAtMost(30*ms), 41*ms, 10*ms),
		row(timesFaster(8).underMB(100), 10*ms, 90*ms),
		row(timesFaster(8), 10*ms, 70*ms),
		heavy,
	})
	if err != nil {
		t.Fatal(err)
	}
	want := `NAME  WHAT  AGAINST  OURS          PEER  RATIO        GOAL                 MET
a     bt    gdb      20ms          10ms  2.00x        <= 2x                yes
a     bt    gdb      20.1ms        10ms  2.01x        <= 2x                NO
a     bt    gdb      40ms          10ms  4.00x        <= +30ms             yes
a     bt    gdb      41ms          10ms  4.10x        <= +30ms             NO
a     bt    gdb      10ms          90ms  9.0x faster  8x faster, < 100 MB  yes
a     bt    gdb      10ms          70ms  7.0x faster  8x faster            NO
a     bt    gdb      10ms, 100 MB  90ms  9.0x faster  8x faster, < 100 MB  NO
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("table (-want +got):\n%s", diff)
	}
}
