package main

import (
	"fmt"
	"io"
	"math"
	"text/tabwriter"
	"time"
)

// A cost is what one run took.
type cost struct {
	cpu    time.Duration
	peakMB int // resident memory; 0 where it is not measured
}

// A measurement does its work once, and checks that the work was really done.
type measurement func() (cost, error)

// A comparison is one line of the table.
type comparison struct {
	what, against string
	ours, peer    measurement
	goal          goal
	brief         bool // a millisecond or so, which one interruption doubles
}

// briefFactor is how many times as many rounds a brief comparison gets.
const briefFactor = 4

// best returns each side's least time and greatest memory. The sides take turns, so a busy spell
// slows both.
func (c comparison) best(rounds int) (ours, peer cost, err error) {
	if c.brief {
		rounds *= briefFactor
	}
	ours.cpu, peer.cpu = math.MaxInt64, math.MaxInt64
	for range rounds {
		o, err := c.ours()
		if err != nil {
			return cost{}, cost{}, err
		}
		p, err := c.peer()
		if err != nil {
			return cost{}, cost{}, fmt.Errorf("%s: %w", c.against, err)
		}
		ours = cost{min(ours.cpu, o.cpu), max(ours.peakMB, o.peakMB)}
		peer = cost{min(peer.cpu, p.cpu), max(peer.peakMB, p.peakMB)}
	}
	return ours, peer, nil
}

// A goal bounds our cost by the peer's. The zero goal is for a peer that is only shown.
type goal struct {
	text string
	met  func(ours, peer cost) bool
}

func atMostTimes(factor float64) goal {
	return goal{fmt.Sprintf("<= %gx", factor), func(ours, peer cost) bool {
		return float64(ours.cpu) <= factor*float64(peer.cpu)
	}}
}

func addsAtMost(extra time.Duration) goal {
	return goal{fmt.Sprintf("<= +%v", extra), func(ours, peer cost) bool {
		return ours.cpu <= peer.cpu+extra
	}}
}

func timesFaster(factor float64) goal {
	return goal{fmt.Sprintf("%gx faster", factor), atMostTimes(1 / factor).met}
}

func (g goal) underMB(limit int) goal {
	return goal{fmt.Sprintf("%s, < %d MB", g.text, limit), func(ours, peer cost) bool {
		return g.met(ours, peer) && ours.peakMB < limit
	}}
}

func (g goal) orUnder(limit time.Duration) goal {
	return goal{fmt.Sprintf("%s or < %v", g.text, limit), func(ours, peer cost) bool {
		return g.met(ours, peer) || ours.cpu < limit
	}}
}

type result struct {
	benchmark string
	comparison
	oursCost, peerCost cost
}

func writeTable(out io.Writer, results []result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tWHAT\tAGAINST\tOURS\tPEER\tRATIO\tGOAL\tMET")
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%s\t%s\t%v\t%v\t%s\t%s\t%s\n", r.benchmark, r.what, r.against,
			r.oursCost, r.peerCost, r.ratio(), r.goal.text, r.verdict())
	}
	return table.Flush()
}

func (r result) verdict() string {
	if r.goal.met == nil {
		return ""
	}
	return verdict(r.goal.met(r.oursCost, r.peerCost))
}

func verdict(met bool) string {
	if met {
		return "yes"
	}
	return "NO"
}

// ratio turns a small fraction upside down, where it is easier to read.
func (r result) ratio() string {
	ratio := float64(r.oursCost.cpu) / float64(r.peerCost.cpu)
	if ratio < 0.5 {
		return fmt.Sprintf("%.1fx faster", 1/ratio)
	}
	return fmt.Sprintf("%.2fx", ratio)
}

func (c cost) String() string {
	if c.peakMB == 0 {
		return threeDigits(c.cpu).String()
	}
	return fmt.Sprintf("%v, %d MB", threeDigits(c.cpu), c.peakMB)
}

func threeDigits(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
