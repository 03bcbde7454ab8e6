package report

import "github.com/jitbt/jitbt/internal/unwind"

const (
	bufferSize    = 64 << 10
	maxCachedRows = 1 << 14
)

// A rowCache renders each distinct row once. The frames of a recursion are
// shared, so a deep stack has few.
type rowCache struct {
	render func(Row) string
	texts  map[rowKey]string
}

type rowKey struct {
	frame *Frame
	call  *unwind.Call
}

func (c *rowCache) text(row Row) string {
	key := rowKey{row.Frame, row.Call}
	text, known := c.texts[key]
	if !known {
		if c.texts == nil || len(c.texts) >= maxCachedRows {
			c.texts = map[rowKey]string{}
		}
		text = c.render(row)
		c.texts[key] = text
	}
	return text
}
