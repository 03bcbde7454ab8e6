package main

import "time"

func init() { register("gdb-load", benchLoad) }

// benchLoad also times the way to the first stop, which shows any work that loading only put off.
func benchLoad(w *workspace) ([]comparison, error) {
	native, err := w.nativeRecursion()
	if err != nil {
		return nil, err
	}
	adds := func(what string, s session) comparison {
		loaded := s
		loaded.timed = append([]string{w.loadPlugin()}, s.timed...)
		return comparison{
			what: what, against: "stock gdb",
			ours: w.inGDB(loaded), peer: w.inGDB(s),
			goal: addsAtMost(30 * time.Millisecond),
		}
	}
	return []comparison{
		adds("load", session{program: native(1), timed: []string{"info unwinder"}}),
		adds("load, run to a stop, bt", session{program: native(1), timed: []string{"run", "bt"}, text: " main (", count: 1}),
	}, nil
}
