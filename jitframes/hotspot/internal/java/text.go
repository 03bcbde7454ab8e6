package java

import (
	"github.com/jitbt/jitbt/internal/value"
	"github.com/jitbt/jitbt/jitframes/hotspot/internal/heap"
)

// chars fails for a string that is being constructed, which is not the empty one.
func (o opened) chars(text heap.Object) heap.Array {
	chars := o.h.Chars(text)
	if chars.Start == 0 {
		o.h.Fail(value.ErrUnreadable)
	}
	return chars
}

func (o opened) shortString() string {
	if o.h.Reference(o.Object, "value") == 0 {
		return value.Uninitialized
	}
	chars := o.chars(o.Object)
	if !o.space.Values {
		return value.UnreadString(chars.Length)
	}
	return value.Quote(o.h.Decode(chars, value.MaxChars), chars.Length > value.MaxChars)
}

func (o opened) openText(prefix string, chars heap.Array) value.Contents {
	return value.Contents{Prefix: prefix, Lookup: o.lookup, Text: func(limit int) (string, bool, error) {
		h := o.heap.Reader()
		return h.Decode(chars, limit), chars.Length > limit, h.Err()
	}}
}

func (o opened) openString() value.Contents { return o.openText("", o.chars(o.Object)) }

func (o opened) openPattern() value.Contents {
	return o.openText(o.Class.Name+" ", o.chars(o.h.Follow(o.Object, "pattern")))
}

func (o opened) openBuilder() value.Contents {
	chars := o.chars(o.base())
	chars.Length = o.count(o.base(), "count", chars.Length)
	return o.openText(o.Class.Name+" ", chars)
}
