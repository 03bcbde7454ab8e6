package unwind

import (
	"strconv"
	"strings"
)

// Hint words, for a Note, a recorded place that is near a pc but not known to be
// the pc's own. calls are the place's, innermost first, and end with the frame's
// own function. It is empty if they would tell nothing.
func Hint(calls []Call) string {
	var places []string
	for i, call := range calls {
		switch line := strconv.Itoa(call.Line); {
		case call.Function == "", call.Line == 0 && len(calls) == 1:
			return ""
		case call.Line == 0:
			places = append(places, call.Function)
		case i == len(calls)-1:
			places = append(places, "line "+line)
		default:
			places = append(places, call.Function+":"+line)
		}
	}
	if places == nil {
		return ""
	}
	return "nearest record: " + strings.Join(places, " in ")
}
