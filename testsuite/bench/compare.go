package main

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"
	"time"
)

// A measurement does its work once, checks that the work was really done, and returns its CPU time.
type measurement func() (time.Duration, error)

// A comparison is one line of the table.
type comparison struct {
	what, against string
	ours, peer    measurement
	goal          goal
	brief         bool // a millisecond or so, which one interruption doubles
}

// briefFactor is how many times as many rounds a brief comparison gets.
const briefFactor = 4

// best returns each side's least time. The sides take turns, so a busy spell slows both.
func (c comparison) best(rounds int) (ours, peer time.Duration, err error) {
	if c.brief {
		rounds *= briefFactor
	}
	ours, peer = math.MaxInt64, math.MaxInt64
	for range rounds {
		o, err := c.ours()
		if err != nil {
			return 0, 0, err
		}
		p, err := c.peer()
		if err != nil {
			return 0, 0, fmt.Errorf("%s: %w", c.against, err)
		}
		ours, peer = min(ours, o), min(peer, p)
	}
	return ours, peer, nil
}

// A goal bounds our time by the peer's.
type goal struct {
	text string
	met  func(ours, peer time.Duration) bool
}

func atMostTimes(factor float64) goal {
	return goal{fmt.Sprintf("<= %gx", factor), func(ours, peer time.Duration) bool {
		return float64(ours) <= factor*float64(peer)
	}}
}

func addsAtMost(extra time.Duration) goal {
	return goal{fmt.Sprintf("<= +%v", extra), func(ours, peer time.Duration) bool {
		return ours <= peer+extra
	}}
}

type result struct {
	benchmark string
	comparison
	oursTime, peerTime time.Duration
}

func writeTable(out io.Writer, results []result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tWHAT\tAGAINST\tOURS\tPEER\tRATIO\tGOAL\tMET")
	for _, r := range results {
		met := "NO"
		if r.goal.met(r.oursTime, r.peerTime) {
			met = "yes"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%v\t%v\t%.2fx\t%s\t%s\n", r.benchmark, r.what, r.against,
			threeDigits(r.oursTime), threeDigits(r.peerTime), float64(r.oursTime)/float64(r.peerTime), r.goal.text, met)
	}
	return table.Flush()
}

func threeDigits(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
